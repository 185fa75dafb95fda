#include "symbols/dwarf_index.h"

#include <ctype.h>
#include <dwarf.h>

#include "base/text.h"
#include "format/hash.h"

#define MOST_NESTING 256
#define THREAD_LOCAL_BIT (UINT64_C(1) << 63)

static void walk_free(struct dwarf_walk *walk)
{
    map_free(&walk->last_by_key);
    array_free(&walk->entries);
}

void dwarf_index_free(struct dwarf_index *index)
{
    walk_free(&index->definitions);
    walk_free(&index->variables);
}

static void add_entry(struct dwarf_walk *walk, uint64_t key, Dwarf_Die *die)
{
    uint32_t *last = map_slot(&walk->last_by_key, key);
    array_push(&walk->entries, {*die, *last});
    *last = walk->entries.count;
}

/* The walk's next unit: those of the module, and then those of dwz's shared file. */
static bool next_unit(struct dwarf_index *index, struct dwarf_walk *walk, Dwarf_Die *unit)
{
    while (!walk->ended) {
        Dwarf *dwarf = dwarf_copy_dwarf(index->copy);
        Dwarf_Off offset = walk->next_unit;
        size_t header_size;
        if (walk->in_shared_file)
            dwarf = dwarf_getalt(dwarf);
        else
            dwarf_copy_unit(index->copy, SECTION_INFO, offset);
        if (dwarf &&
            dwarf_nextcu(dwarf, offset, &walk->next_unit, &header_size, NULL, NULL, NULL) == 0 &&
            walk->next_unit > offset && dwarf_offdie(dwarf, offset + header_size, unit))
            return true;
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

static void index_definitions(struct dwarf_walk *walk, Dwarf_Die *parent, uint64_t scope, int depth)
{
    Dwarf_Die die;
    if (depth == MOST_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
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
            add_entry(walk, key, &die);
        index_definitions(walk, &die, key, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

dwarf_entries dwarf_index_definitions(struct dwarf_index *index, const char *name, bool all)
{
    struct dwarf_walk *walk = &index->definitions;
    uint64_t key = hash_name(0, name);
    for (Dwarf_Die unit;
         (all || !map_get(&walk->last_by_key, key)) && next_unit(index, walk, &unit);)
        index_definitions(walk, &unit, 0, 0);
    dwarf_entries found = {0};
    for (uint32_t n = map_get(&walk->last_by_key, key); n; n = walk->entries.items[n - 1].earlier)
        array_push(&found, walk->entries.items[n - 1].die);
    return found;
}

/* The key of a variable that has one fixed place, or 0. */
static uint64_t place_of(Dwarf_Die *variable)
{
    Dwarf_Attribute location, value;
    Dwarf_Block block;
    Dwarf_Op *operations;
    size_t count;
    /* Most variables are locals. The first byte tells, and spares decoding them. */
    if (dwarf_formblock(dwarf_attr(variable, DW_AT_location, &location), &block) != 0 ||
        !block.length || (block.data[0] >= DW_OP_lit0 && block.data[0] <= DW_OP_piece) ||
        dwarf_getlocation(&location, &operations, &count) != 0 || !count)
        return 0;
    uint8_t first = operations[0].atom, last = operations[count - 1].atom;
    Dwarf_Addr number = operations[0].number;
    if (first == DW_OP_addrx &&
        (dwarf_getlocation_attr(&location, operations, &value) || dwarf_formaddr(&value, &number)))
        return 0;
    if (count == 1 && (first == DW_OP_addr || first == DW_OP_addrx))
        return number;
    if (count == 2 && (first == DW_OP_const8u || first == DW_OP_const4u) &&
        (last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address))
        return number | THREAD_LOCAL_BIT;
    return 0;
}

static void index_variables(struct dwarf_walk *walk, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die;
    if (depth == MOST_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        uint64_t key = tag == DW_TAG_variable ? place_of(&die) : 0;
        if (key)
            add_entry(walk, key, &die);
        else if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
            index_variables(walk, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

bool dwarf_index_variable(struct dwarf_index *index, uint64_t address, bool thread_local,
                          Dwarf_Die *variable)
{
    struct dwarf_walk *walk = &index->variables;
    uint64_t key = thread_local ? address | THREAD_LOCAL_BIT : address;
    for (Dwarf_Die unit; !map_get(&walk->last_by_key, key) && next_unit(index, walk, &unit);)
        index_variables(walk, &unit, 0);
    uint32_t number = map_get(&walk->last_by_key, key);
    if (number)
        *variable = walk->entries.items[number - 1].die;
    return number != 0;
}
