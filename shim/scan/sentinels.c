#include "scan/sentinels.h"

#include "base/text.h"
#include "writer/notes.h"

struct sentinel {
    uint64_t name;
    size_t size;
    uint8_t bytes[];
};

static struct sentinel *_Atomic sentinels[SENTINELS_MAX];
static _Atomic size_t reserved, added;
const struct search *_Atomic sentinels_search;

static bool is_among_first(size_t count, uint64_t name, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        const struct sentinel *other = sentinels[i];
        if (other && other->name == name && other->size == size &&
            bytes_equal(other->bytes, bytes, size))
            return true;
    }
    return false;
}

static bool is_blank(const volatile uint8_t *bytes, size_t size)
{
    while (size && !*bytes++)
        size--;
    return !size;
}

/* Builds a new search, since other threads may be using the old one. If threads race here, the last
 * to publish has seen every sentinel. */
static void publish_search(void)
{
    for (size_t count = 0; count != added;) {
        count = added;
        struct search *search = memory_take(sizeof *search);
        if (!search) {
            image_lose(ENOMEM);
            return;
        }
        search_start(search);
        for (size_t i = 0; i < SENTINELS_MAX; i++) {
            const struct sentinel *sentinel = sentinels[i];
            /* Threads that raced may have added the same one. */
            if (sentinel && !is_among_first(i, sentinel->name, sentinel->bytes, sentinel->size))
                search_add(search, i, sentinel->bytes, sentinel->size);
        }
        sentinels_search = search;
    }
}

void sentinels_add(struct lane *lane, const char *name, size_t name_size, const void *bytes,
                   size_t size)
{
    if (!bytes || size > SENTINEL_BYTES_MAX || is_blank(bytes, size)) {
        note_problem(lane, "a sentinel was ignored: it must have 1 to 4096 bytes, not all zero");
        return;
    }
    uint64_t key = name_key(lane, name, name_size);
    if (is_among_first(SENTINELS_MAX, key, bytes, size))
        return;
    size_t index = reserved++;
    if (index >= SENTINELS_MAX) {
        note_problem(lane, "a sentinel was ignored: a process can have 256");
        return;
    }
    struct sentinel *sentinel = memory_take(sizeof *sentinel + size);
    if (!sentinel) {
        image_lose(ENOMEM);
        return;
    }
    sentinel->name = key;
    sentinel->size = size;
    bytes_copy(sentinel->bytes, bytes, size);
    NOTE(lane, NOTE_SENTINEL, .numbers = {index, key});
    sentinels[index] = sentinel;
    added++;
    publish_search();
}

/* Decodes up to a comma or `stop`. What does not fit is counted and dropped. */
static size_t unescape(const char **cursor, char stop, volatile char *out, size_t capacity)
{
    const char *in = *cursor;
    size_t size = 0;
    for (; *in && *in != ',' && *in != stop; size++) {
        char byte = *in++;
        if (byte == '%' && text_digit(in[0]) >= 0 && text_digit(in[1]) >= 0) {
            byte = (char)(text_digit(in[0]) * 16 + text_digit(in[1]));
            in += 2;
        }
        if (size < capacity)
            out[size] = byte;
    }
    *cursor = in;
    return size;
}

void sentinels_add_list(struct lane *lane, const char *list)
{
    static char name[NAME_BYTES_MAX], bytes[SENTINEL_BYTES_MAX];
    for (; *list; list += *list == ',') {
        size_t name_size = unescape(&list, '=', name, sizeof name);
        if (*list == '=' && name_size <= sizeof name) {
            list++;
            sentinels_add(lane, name, name_size, bytes, unescape(&list, ',', bytes, sizeof bytes));
        } else if (name_size) {
            unescape(&list, ',', bytes, 0);
            note_problem(lane, VARIABLE_SENTINELS " has an entry that is not NAME=TEXT");
        }
    }
}

void sentinels_declare(struct lane *lane)
{
    for (size_t i = 0; i < SENTINELS_MAX; i++)
        if (sentinels[i])
            NOTE(lane, NOTE_SENTINEL, .numbers = {i, sentinels[i]->name});
}

void sentinels_forget(void)
{
    for (size_t i = 0; i < SENTINELS_MAX; i++)
        sentinels[i] = NULL;
    reserved = added = 0;
    sentinels_search = NULL;
}
