#include "symbols/dwarf_index.h"

#include <ctype.h>
#include <dwarf.h>

#include "base/text.h"
#include "format/hash.h"
#include "symbols/dwarf_names.h"

#define MOST_NESTING 256
#define THREAD_LOCAL_BIT (UINT64_C(1) << 63)

void dwarf_index_free(struct dwarf_index *index)
{
    map_free(&index->definitions.last_by_key);
    map_free(&index->variables.last_by_key);
    array_free(&index->entries);
    array_free(&index->places);
}

static void add_entry(struct dwarf_index *index, uint64_t key, Dwarf_Die *die)
{
    uint32_t *last = map_slot(&index->definitions.last_by_key, key);
    array_push(&index->entries, {*die, *last});
    *last = index->entries.count;
}

/* The walk's next unit: those of the module, and then those of dwz's shared file. */
static bool next_unit(struct dwarf_index *index, struct dwarf_walk *walk, Dwarf_Die *unit)
{
    while (!walk->ended) {
        Dwarf *dwarf = dwarf_copy_dwarf(index->copy);
        if (walk->in_shared_file ? read_next_unit(dwarf_getalt(dwarf), &walk->next_unit, unit)
                                 : dwarf_copy_next_unit(index->copy, &walk->next_unit, unit)) {
            *unit = split_units_entry(index->split, unit);
            return true;
        }
        walk->ended = walk->in_shared_file;
        walk->in_shared_file = true;
        walk->next_unit = 0;
    }
    return false;
}

static bool is_word(const char *start, size_t size, const char *word)
{
    return size == strlen(word) && memcmp(start, word, size) == 0;
}

/* Continues a hash over a name, so that the usual spellings of one type agree: "long unsigned int"
 * and "unsigned long", "char const*" and "const char *", "4ul" and "4". */
static uint64_t hash_name(uint64_t hash, const char *name)
{
    uint64_t unordered = 0;
    for (const char *next; *name; name = next) {
        for (next = name; isalnum((unsigned char)*next) || *next == '_';)
            next++;
        size_t size =
            isdigit((unsigned char)*name) ? strspn(name, "0123456789") : (size_t)(next - name);
        if (!size) {
            next++;
            if (*name != ' ' && *name != ':')
                hash = hash_number(hash + (uint8_t)*name);
            if (*name == ',' || *name == '>') {
                hash += unordered;
                unordered = 0;
            }
        } else if (is_word(name, size, "const") || is_word(name, size, "unsigned") ||
                   is_word(name, size, "long") || is_word(name, size, "short")) {
            unordered += hash_bytes(0, name, size);
        } else if (!is_word(name, size, "int")) {
            hash = hash_bytes(hash, name, size);
        }
    }
    return hash + unordered;
}

static void index_definitions(struct dwarf_index *index, Dwarf_Die *parent, uint64_t scope,
                              int depth)
{
    if (depth == MOST_NESTING)
        return;
    DWARF_CHILDREN_EACH (die, parent) {
        int tag = dwarf_tag(&die);
        if (tag != DW_TAG_namespace && tag != DW_TAG_structure_type && tag != DW_TAG_class_type &&
            tag != DW_TAG_union_type)
            continue;
        Dwarf_Attribute attribute;
        const char *name = dwarf_formstring(dwarf_attr(&die, DW_AT_name, &attribute));
        if (!name && tag != DW_TAG_namespace)
            continue;
        uint64_t key = hash_name(scope, name ?: "(anonymous namespace)");
        if (tag != DW_TAG_namespace && dwarf_hasattr(&die, DW_AT_byte_size) &&
            !dwarf_hasattr(&die, DW_AT_declaration))
            add_entry(index, key, &die);
        index_definitions(index, &die, key, depth + 1);
    }
}

dwarf_entries dwarf_index_definitions(struct dwarf_index *index, const char *name, bool all)
{
    struct dwarf_walk *walk = &index->definitions;
    uint64_t key = hash_name(0, name);
    for (Dwarf_Die unit;
         (all || !map_get(&walk->last_by_key, key)) && next_unit(index, walk, &unit);)
        index_definitions(index, &unit, 0, 0);
    dwarf_entries found = {0};
    for (uint32_t n = map_get(&walk->last_by_key, key); n; n = index->entries.items[n - 1].earlier)
        array_push(&found, index->entries.items[n - 1].die);
    return found;
}

/* For a split unit, gcc 12 stores the variable's address in the image, and not its offset. A number
 * that could be either is of no use. */
static uint64_t key_of_thread_local(const struct dwarf_index *index, uint64_t number)
{
    uint64_t size = index->thread_data_end - index->thread_data_start;
    if (number - index->thread_data_start >= size)
        return number | THREAD_LOCAL_BIT;
    return number < size ? 0 : (number - index->thread_data_start) | THREAD_LOCAL_BIT;
}

/* The key of the fixed place that `count` operations describe, or 0. */
static uint64_t key_of(const struct dwarf_index *index, Dwarf_Attribute *location,
                       const Dwarf_Op *operations, size_t count)
{
    if (!count)
        return 0;
    uint8_t first = operations[0].atom, last = operations[count - 1].atom;
    Dwarf_Addr number = operations[0].number;
    Dwarf_Attribute value;
    bool is_indexed_address = first == DW_OP_addrx || first == DW_OP_GNU_addr_index;
    bool is_indexed_number = first == DW_OP_constx || first == DW_OP_GNU_const_index;
    if ((is_indexed_address || is_indexed_number) &&
        (dwarf_getlocation_attr(location, operations, &value) ||
         (is_indexed_address ? dwarf_formaddr : dwarf_formudata)(&value, &number)))
        return 0;
    bool is_address = first == DW_OP_addr || is_indexed_address;
    if (count == 1 && is_address)
        return number;
    /* On aarch64, clang merges variables so as to reach them from one address. */
    if (count == 2 && is_address && last == DW_OP_plus_uconst)
        return number + operations[1].number;
    if (count == 2 && (first == DW_OP_const8u || first == DW_OP_const4u || is_indexed_number) &&
        (last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address))
        return is_indexed_number ? key_of_thread_local(index, number) : number | THREAD_LOCAL_BIT;
    return 0;
}

static void add_place(struct dwarf_index *index, uint64_t key, struct static_place place)
{
    if (key)
        *array_keyed(&index->places, &index->variables.last_by_key, key) = place;
}

static void add_places(struct dwarf_index *index, struct static_place place)
{
    Dwarf_Attribute location;
    Dwarf_Block block;
    Dwarf_Op *operations;
    size_t count, first = 0;
    /* Most variables are locals. The first byte tells, and spares decoding them. */
    if (dwarf_formblock(dwarf_attr(&place.variable, DW_AT_location, &location), &block) != 0 ||
        !block.length || (block.data[0] >= DW_OP_reg0 && block.data[0] <= DW_OP_bregx) ||
        dwarf_getlocation(&location, &operations, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        if (operations[i].atom == DW_OP_bit_piece)
            return;
        if (operations[i].atom != DW_OP_piece)
            continue;
        place.is_piece = true;
        add_place(index, key_of(index, &location, operations + first, i - first), place);
        place.piece_offset += operations[i].number;
        first = i + 1;
    }
    if (!place.is_piece)
        add_place(index, key_of(index, &location, operations, count), place);
}

static void index_variables(struct dwarf_index *index, Dwarf_Die *parent, Dwarf_Die function,
                            int depth)
{
    if (depth == MOST_NESTING)
        return;
    DWARF_CHILDREN_EACH (die, parent) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable)
            add_places(index, (struct static_place){die, .function = function});
        else if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
            index_variables(index, &die, tag == DW_TAG_subprogram ? die : function, depth + 1);
    }
}

const struct static_place *dwarf_index_place(struct dwarf_index *index, uint64_t address,
                                             bool thread_local)
{
    struct dwarf_walk *walk = &index->variables;
    uint64_t key = thread_local ? address | THREAD_LOCAL_BIT : address;
    for (Dwarf_Die unit; !map_get(&walk->last_by_key, key) && next_unit(index, walk, &unit);)
        index_variables(index, &unit, (Dwarf_Die){0}, 0);
    uint32_t number = map_get(&walk->last_by_key, key);
    return number ? &index->places.items[number - 1] : NULL;
}

bool dwarf_index_variable(struct dwarf_index *index, uint64_t address, bool thread_local,
                          Dwarf_Die *variable)
{
    const struct static_place *place = dwarf_index_place(index, address, thread_local);
    if (!place || place->is_piece)
        return false;
    *variable = place->variable;
    return true;
}
