#include "scan/python_objects.h"

#include "base/memory.h"
#include "scan/python_variables.h"

enum {
    HEAD_BYTES = 2 * WORD, /* also an object's alignment, and the size of each part of its prefix */
    MANAGED_DICT = 3 * WORD, /* how far before the object its pointer is */
    MANAGED_VALUES = 4 * WORD,
    BASIC_SIZE_MAX = 1 << 20,
    BASES_MAX = 64,
    METATYPES_MAX = 4,
    MEMBERS_MAX = 32,
    ATTRIBUTES_MAX = 256,
    OBJECT_BYTES_MAX = (MEMBERS_MAX + ATTRIBUTES_MAX + 4) * PYTHON_PAIR_BYTES_MAX,
};

_Static_assert(OBJECT_BYTES_MAX < (int)NOTE_BYTES_MAX, "an object must fit in a note");

/* A PyMemberDef, which is public. */
enum {
    MEMBER_BYTES = 40,
    MEMBER_KIND = 8,
    MEMBER_OFFSET = 16,
    KIND_OBJECT = 6,
    KIND_OBJECT_OR_ERROR = 16,
};

#define IS_METATYPE (UINT64_C(1) << 31)

struct type {
    bool has_frame;
    uint32_t prefix, size;
    uint64_t flags;
    intptr_t dict_offset;
    uint32_t member_count;
    struct {
        uint32_t name, offset;
    } members[MEMBERS_MAX];
};

static struct python_scan scan;

static struct {
    struct cache indexes; /* by a type's address, its index plus one */
    struct type *types;
    size_t count, capacity;
    uint32_t dict_name;
    const struct regions *regions;
    uintptr_t next; /* no object starts before this */
} found;

static uintptr_t member_of(uintptr_t type, enum python_type_member member)
{
    return python_type_member(&scan.reader, type, member);
}

static bool is_type(uintptr_t address)
{
    uintptr_t metatype = python_type_of(&scan.reader, address);
    for (int left = METATYPES_MAX; metatype != python.type_type; left--) {
        if (!left || !(member_of(metatype, TYPE_FLAGS) & IS_METATYPE))
            return false;
        metatype = python_type_of(&scan.reader, metatype);
    }
    return member_of(address, TYPE_BASIC_SIZE) - HEAD_BYTES < BASIC_SIZE_MAX;
}

/* Those of a C type, or a class's __slots__. */
static void add_members(struct type *type, uintptr_t member)
{
    struct stack_reader *reader = &scan.reader;
    for (; member && python_word(reader, member) && type->member_count < MEMBERS_MAX;
         member += MEMBER_BYTES) {
        uint32_t kind = python_number(reader, member + MEMBER_KIND, sizeof kind);
        uintptr_t offset = python_word(reader, member + MEMBER_OFFSET);
        if ((kind != KIND_OBJECT && kind != KIND_OBJECT_OR_ERROR) || offset >= BASIC_SIZE_MAX ||
            (intptr_t)offset == type->dict_offset)
            continue;
        type->members[type->member_count].name =
            python_name_of_text(&scan, python_word(reader, member));
        type->members[type->member_count++].offset = offset;
    }
}

static void describe(struct type *type, uintptr_t address)
{
    uint64_t flags = member_of(address, TYPE_FLAGS);
    bool is_managed = python.at.values && flags & (PYTHON_MANAGED_DICT | PYTHON_MANAGED_WEAKREF);
    *type = (struct type){.prefix = HEAD_BYTES * (is_managed + !!(flags & PYTHON_HAS_GC)),
                          .size = member_of(address, TYPE_BASIC_SIZE),
                          .flags = flags,
                          .dict_offset = (intptr_t)member_of(address, TYPE_DICT_OFFSET)};
    uintptr_t outermost = address, base = address;
    for (int left = BASES_MAX; left && member_of(base, TYPE_BASE); left--) {
        add_members(type, member_of(base, TYPE_MEMBERS));
        outermost = base;
        base = member_of(base, TYPE_BASE);
    }
    for (size_t i = 0; i < COUNT_OF(python.suspended_types); i++)
        type->has_frame |= address == python.suspended_types[i];
    NOTE(scan.lane, NOTE_PYTHON_TYPE,
         .numbers = {found.count, python_name_of_text(&scan, member_of(address, TYPE_NAME)),
                     python_name_of_text(&scan, member_of(outermost, TYPE_NAME)), type->prefix});
}

/* Null if there is no type at the address. */
static const struct type *type_at(uintptr_t address)
{
    size_t index = cache_get(&found.indexes, address);
    if (index)
        return &found.types[index - 1];
    /* A type is always in writable memory. Probing junk for one would cost a fault each time. */
    if (!regions_find(found.regions, address) || !is_type(address) ||
        !memory_grow(&found.types, &found.capacity, found.count + 1, sizeof *found.types))
        return NULL;
    describe(&found.types[found.count++], address);
    cache_put(&found.indexes, address, found.count);
    return &found.types[found.count - 1];
}

/* Names the pointer to the dict or to the values too, as __dict__. */
static struct python_entries attributes_of(uintptr_t object, uintptr_t type_address,
                                           const struct type *type)
{
    struct stack_reader *reader = &scan.reader;
    enum python_values form = type->flags & PYTHON_MANAGED_DICT ? python.at.values : 0;
    if (!form && type->dict_offset <= 0)
        return (struct python_entries){0};
    uintptr_t slot = form ? object - MANAGED_DICT : object + type->dict_offset;
    uintptr_t dict = python_word(reader, slot), values = 0;
    if (form == PYTHON_VALUES_APART && !dict)
        values = python_word(reader, slot = object - MANAGED_VALUES);
    else if (form == PYTHON_VALUES_TAGGED && dict % 2)
        values = dict + 1;
    else if (form == PYTHON_VALUES_INLINE && !dict && type->flags & PYTHON_INLINE_VALUES)
        values = object + type->size;
    python_name_word(&scan, found.dict_name, slot);
    return values ? python_entries_of_table(
                        reader, python_word(reader, type_address + python.at.type_keys), values)
                  : python_entries_of_dict(reader, dict);
}

void python_objects_finish(void)
{
    if (scan.end > scan.bytes)
        NOTE(scan.lane, NOTE_PYTHON_OBJECTS, .bytes = scan.bytes, .size = scan.end - scan.bytes);
    scan.end = scan.bytes;
    scan.address = 0;
}

static void add_object(uintptr_t object, uintptr_t type_address, const struct type *type)
{
    if (scan.end + OBJECT_BYTES_MAX > scan.bytes + sizeof scan.bytes)
        python_objects_finish();
    uintptr_t start = object - type->prefix;
    scan.end = varint_put(scan.end, zigzag((intptr_t)(start - scan.address) / WORD));
    scan.end = varint_put(scan.end, type - found.types + 1);
    scan.address = start;

    for (size_t i = 0; i < type->member_count; i++)
        python_name_word(&scan, type->members[i].name, object + type->members[i].offset);
    struct python_entries attributes = attributes_of(object, type_address, type);
    bool is_class = type->flags & IS_METATYPE;
    size_t most = is_class ? 0 : ATTRIBUTES_MAX;
    attributes.left = attributes.left < most ? attributes.left : most;
    for (uintptr_t key, value; python_entries_next(&scan.reader, &attributes, &key, &value);)
        python_name_word(&scan, python_name_of_string(&scan, key, true), value);
    scan.end = varint_put(scan.end, 0);

    if (is_class || type->has_frame)
        python_objects_finish();
    if (is_class)
        python_note_namespace(&scan, SCOPE_CLASS,
                              python_name_of_text(&scan, member_of(object, TYPE_NAME)),
                              member_of(object, TYPE_DICT));
    else if (type->has_frame)
        python_note_locals(&scan, SCOPE_SUSPENDED, object + python.at.generator_frame);
}

/* The low half counts. Flags may be in the top quarter, but a pointer has bits between the two. */
static ALWAYS_INLINE bool may_be_count(uintptr_t word)
{
    return (uint32_t)word && !(uint16_t)(word >> 32);
}

/* In a program that is not position-independent, a pointer is as small as a count. This tells most
 * with no system call, and before the word after it is followed: every free chunk starts with two.
 */
static bool points_at_data(uintptr_t word, struct span *recent)
{
    if (span_has(*recent, word))
        return true;
    const struct region *region = word < PAGE_BYTES_MIN ? NULL : regions_find(found.regions, word);
    if (!region || !region->readable)
        return false;
    *recent = region->span;
    return true;
}

void python_objects_find(uintptr_t address, const uint8_t *copy, size_t size)
{
    struct span recent = {0};
    for (size_t offset = -address % HEAD_BYTES; offset + HEAD_BYTES <= size; offset += HEAD_BYTES) {
        uintptr_t head[2], object = address + offset;
        __builtin_memcpy(head, copy + offset, sizeof head);
        if (!may_be_count(head[0]) || head[1] % WORD || head[1] < PAGE_BYTES_MIN ||
            object < found.next || points_at_data(head[0], &recent))
            continue;
        const struct type *type = type_at(head[1]);
        if (!type || sys_readable(head[0]))
            continue;
        add_object(object, head[1], type);
        /* A length and an item may come next, and look like a header. */
        found.next = object + HEAD_BYTES + (type->size > HEAD_BYTES ? HEAD_BYTES : 0);
    }
}

bool python_objects_start(struct lane *lane, const struct regions *regions)
{
    static const char dict_name[] = "__dict__";
    /* A free-threaded build keeps all objects in its own mappings, so none is a block. */
    if (!python.is_present || python.is_free_threaded)
        return false;
    python_scan_start(&scan, lane);
    cache_clear(&found.indexes);
    found.regions = regions;
    found.count = found.next = 0;
    found.dict_name = python_name_of_text(&scan, (uintptr_t)dict_name);
    python_note_roots(&scan);
    return true;
}
