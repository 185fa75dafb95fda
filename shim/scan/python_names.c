#include "scan/python_names.h"

enum {
    NAME_BYTES = 256,
    ENTRIES_MAX = 1 << 20,

    STRING_STATE = 32, /* its lowest two bits say whether it is interned */
    DICT_KEYS = 32,
    DICT_VALUES = 40,
    /* In a PyDictKeysObject that has a kind, and in one of the older form. */
    KEYS_INDEX_BITS = 9,
    KEYS_KIND = 10, /* 0 if it has hashes */
    KEYS_COUNT = 24,
    OLD_KEYS_SIZE = 8,
    OLD_KEYS_COUNT = 32,
};

void python_scan_start(struct python_scan *scan, struct lane *lane)
{
    scan->lane = lane;
    scan->reader = (struct stack_reader){0};
    cache_clear(&scan->numbers);
    scan->name_count = 0;
    scan->end = scan->bytes;
    scan->address = 0;
}

static uint32_t define(struct python_scan *scan, uintptr_t address, const char *text, size_t size)
{
    uint32_t number = size ? ++scan->name_count : 0;
    if (number)
        NOTE(scan->lane, NOTE_PYTHON_NAME, .numbers = {number}, .bytes = text, .size = size);
    cache_put(&scan->numbers, address, number + 1);
    return number;
}

static bool is_identifier(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = text[i], lower = byte | ('a' - 'A');
        if (byte < 0x80 && byte != '_' && (lower < 'a' || lower > 'z') &&
            !(i && byte >= '0' && byte <= '9'))
            return false;
    }
    return true;
}

uint32_t python_name_of_string(struct python_scan *scan, uintptr_t string, bool is_key)
{
    uintptr_t address = string + is_key;
    uint32_t known = string ? cache_get(&scan->numbers, address) : 1;
    if (known)
        return known - 1;
    if (is_key && !(python_word(&scan->reader, string + STRING_STATE) & 3))
        return 0;
    char text[NAME_BYTES];
    size_t size = python_text(&scan->reader, string, text, sizeof text);
    return define(scan, address, text, !is_key || is_identifier(text, size) ? size : 0);
}

uint32_t python_name_of_text(struct python_scan *scan, uintptr_t address)
{
    uint32_t known = address ? cache_get(&scan->numbers, address) : 1;
    if (known)
        return known - 1;
    char text[NAME_BYTES];
    size_t size = 0;
    while (size < sizeof text &&
           (text[size] = (char)python_number(&scan->reader, address + size, 1)))
        size++;
    return define(scan, address, text, size);
}

void python_name_word(struct python_scan *scan, uint32_t name, uintptr_t address)
{
    if (!name || !python_word(&scan->reader, address))
        return;
    scan->end =
        varint_put(varint_put(scan->end, name), zigzag((intptr_t)(address - scan->address) / WORD));
    scan->address = address;
}

/* An index comes before the entries. Each of those is a hash, a key and a value, or the last two.
 */
struct python_entries python_entries_of_table(struct stack_reader *reader, uintptr_t table,
                                              uintptr_t values)
{
    if (!table)
        return (struct python_entries){0};
    uintptr_t count_at = table + (python.at.has_key_kinds ? KEYS_COUNT : OLD_KEYS_COUNT);
    size_t index_bytes, count = python_word(reader, count_at);
    bool has_hashes = !python.at.has_key_kinds || !python_number(reader, table + KEYS_KIND, 1);
    if (python.at.has_key_kinds) {
        index_bytes = (size_t)1 << python_number(reader, table + KEYS_INDEX_BITS, 1) % 64;
    } else {
        size_t slots = python_word(reader, table + OLD_KEYS_SIZE);
        index_bytes = slots * (slots <= UINT8_MAX ? 1 : slots <= UINT16_MAX ? 2 : 4);
    }
    uintptr_t key = count_at + WORD + index_bytes + (has_hashes ? WORD : 0);
    size_t step = has_hashes ? 3 * WORD : 2 * WORD;
    return (struct python_entries){key, values ? values + python.at.values_head : key + WORD, step,
                                   values ? WORD : step,
                                   count < index_bytes && count <= ENTRIES_MAX ? count : 0};
}

struct python_entries python_entries_of_dict(struct stack_reader *reader, uintptr_t dict)
{
    if (!python_is(reader, dict, PYTHON_IS_DICT))
        return (struct python_entries){0};
    return python_entries_of_table(reader, python_word(reader, dict + DICT_KEYS),
                                   python_word(reader, dict + DICT_VALUES));
}

bool python_entries_next(struct stack_reader *reader, struct python_entries *entries,
                         uintptr_t *key, uintptr_t *value)
{
    if (!entries->left)
        return false;
    entries->left--;
    *key = python_word(reader, entries->key);
    *value = entries->value;
    entries->key += entries->key_step;
    entries->value += entries->value_step;
    return true;
}
