#include "symbolizer/name_entries.h"

#include "format/hash.h"
#include "types/type_entry.h"

enum {
    TARGETS_MAX = 4
};

/* How many of an entry's first numbers say what it is about; 0 if it is no name entry. */
static size_t subject_size(uint64_t type)
{
    static const uint8_t sizes[] = {
        [ENTRY_SYMBOL] = 2,   [ENTRY_GLOBAL] = 2, [ENTRY_TYPE] = 1,   [ENTRY_CALL] = 2,
        [ENTRY_VARIABLE] = 3, [ENTRY_VTABLE] = 2, [ENTRY_LOCALS] = 2, [ENTRY_ALIASES] = 2};
    return type < COUNT_OF(sizes) ? sizes[type] : 0;
}

bool is_name_entry(const struct note *entry)
{
    return subject_size(entry->type);
}

static uint64_t subject_of(const struct note *entry)
{
    return hash_bytes(entry->type, entry->numbers, subject_size(entry->type) * sizeof(uint64_t));
}

/* The set's entry about the same subject, or null. */
static const struct note *find(const struct name_entries *set, const struct note *entry)
{
    uint32_t number = map_get(&set->by_subject, subject_of(entry));
    return number ? &set->entries.items[number - 1] : NULL;
}

static void add(void *context, const struct note *entry)
{
    struct name_entries *set = context;
    if (!is_name_entry(entry) || find(set, entry))
        return;
    struct note *kept = array_keyed(&set->entries, &set->by_subject, subject_of(entry));
    *kept = *entry;
    kept->bytes = memcpy(allocate(entry->size + 1, 1), entry->bytes ?: "", entry->size);
}

struct sink name_entries_sink(struct name_entries *set)
{
    return (struct sink){add, set};
}

void name_entries_free(struct name_entries *set)
{
    ARRAY_EACH (entry, &set->entries)
        free((void *)entry->bytes);
    array_free(&set->entries);
    array_free(&set->modules);
    map_free(&set->by_subject);
    map_free(&set->module_by_key);
}

void name_entries_mark_whole(struct name_entries *set, uint64_t module_key)
{
    array_keyed(&set->modules, &set->module_by_key, module_key)->is_whole = true;
}

static struct module_knowledge knowledge_of(const struct name_entries *set, uint64_t module_key)
{
    uint32_t number = map_get(&set->module_by_key, module_key);
    return number ? set->modules.items[number - 1] : (struct module_knowledge){0};
}

/* Returns whether the text was not empty. */
static bool skip_text(struct entry_bytes *bytes)
{
    size_t left = bytes->end - bytes->at, size = strnlen((const char *)bytes->at, left);
    bytes->at += MIN(size + 1, left);
    return size;
}

struct symbol_counts symbol_entry_count(const struct note *entry)
{
    struct symbol_counts counts = {0};
    for (struct entry_bytes bytes = entry_bytes_of(entry); bytes.at < bytes.end;) {
        counts.lines += entry_take_number(&bytes) != 0;
        counts.functions += skip_text(&bytes);
        skip_text(&bytes);
    }
    return counts;
}

/* 0 for no type, 1 for one that is or leads to a mere name, and 2 for a layout. */
static uint64_t worth_of_type(const struct name_entries *set, uint64_t key)
{
    for (int i = 0; key && i < TARGETS_MAX; i++) {
        const struct note *type = find(set, &(struct note){ENTRY_TYPE, .numbers = {key}});
        if (!type || type->numbers[TYPE_KIND] == TYPE_OPAQUE)
            return 1;
        if (!type->numbers[TYPE_TARGET])
            break;
        key = type->numbers[TYPE_TARGET];
    }
    return key ? 2 : 0;
}

/* Of two entries about one subject, the one that tells more has the higher number. */
static uint64_t worth_of(const struct name_entries *set, const struct note *entry)
{
    const uint64_t *n = entry->numbers;
    switch (entry->type) {
    case ENTRY_SYMBOL: {
        struct symbol_counts counts = symbol_entry_count(entry);
        return 2 * counts.functions + counts.lines;
    }
    case ENTRY_TYPE:
        return entry->size + worth_of_type(set, n[TYPE_TARGET]);
    case ENTRY_CALL:
        return n[CALL_FLAGS] & CALL_NOT_FOLLOWED ? 0 : 1 + worth_of_type(set, n[CALL_FIRST_TYPE]);
    case ENTRY_VARIABLE:
        return 2 * worth_of_type(set, n[4]) + (entry->size > 0);
    case ENTRY_VTABLE:
        return worth_of_type(set, n[2]);
    case ENTRY_GLOBAL:
        return 1;
    default:
        return entry->size;
    }
}

static void weigh_modules(struct name_entries *set)
{
    ARRAY_EACH (entry, &set->entries) {
        if (entry->type == ENTRY_TYPE)
            continue;
        struct module_knowledge *module =
            array_keyed(&set->modules, &set->module_by_key, entry->numbers[0]);
        if (entry->type == ENTRY_CALL)
            module->lacked_capstone |= entry->numbers[CALL_FLAGS] & CALL_NOT_FOLLOWED;
        else
            module->worth += worth_of(set, entry);
    }
}

bool name_entries_fresh_leads(const struct name_entries *old, const struct name_entries *fresh,
                              uint64_t module_key)
{
    return knowledge_of(fresh, module_key).worth >= knowledge_of(old, module_key).worth;
}

/* The better of an old entry and its fresh counterpart; or null if the old one must go. What a call
 * seemed to do in stripped code must not outlast a better reading, which may find nothing to say.
 */
static const struct note *choose(const struct name_entries *old, const struct name_entries *fresh,
                                 const struct note *entry)
{
    const struct note *rival = find(fresh, entry);
    bool leads = entry->type == ENTRY_TYPE || name_entries_fresh_leads(old, fresh, *entry->numbers);
    struct module_knowledge module = knowledge_of(fresh, *entry->numbers);
    if (entry->type == ENTRY_CALL && leads && module.is_whole && !module.lacked_capstone)
        return rival;
    return rival && worth_of(fresh, rival) + leads > worth_of(old, entry) ? rival : entry;
}

/* Whether to add a fresh entry that has no old counterpart. A poorer reading of a call must not
 * fill in where a better one had nothing to say. */
static bool fills_in(const struct name_entries *old, const struct name_entries *fresh,
                     const struct note *entry)
{
    const uint64_t *n = entry->numbers;
    return entry->type != ENTRY_CALL ||
           knowledge_of(fresh, n[CALL_MODULE]).worth + !(n[CALL_FLAGS] & CALL_NOT_FOLLOWED) >
               knowledge_of(old, n[CALL_MODULE]).worth;
}

static bool is_same(const struct note *a, const struct note *b)
{
    return a && b && memcmp(a->numbers, b->numbers, sizeof a->numbers) == 0 && a->size == b->size &&
           memcmp(a->bytes, b->bytes, a->size) == 0;
}

static int by_place(const void *first, const void *second)
{
    const uint64_t *a = ((const struct note *)first)->numbers;
    const uint64_t *b = ((const struct note *)second)->numbers;
    return COMPARE(a[0], b[0]) ?: COMPARE(a[1], b[1]);
}

typedef ARRAY(struct note) note_list;

/* A replay takes them in order of address. One that lies in another is an alias for a part of it.
 */
static void put_globals(note_list *globals, struct sink sink)
{
    array_sort(globals, by_place);
    const uint64_t *last = NULL;
    ARRAY_EACH (global, globals) {
        const uint64_t *n = global->numbers;
        if (last && last[0] == n[0] && n[1] - last[1] + n[2] <= last[2])
            continue;
        sink.put(sink.context, global);
        last = n;
    }
    array_free(globals);
}

static void put_chosen(const struct note *entry, note_list *globals, struct sink sink)
{
    if (entry && entry->type == ENTRY_GLOBAL)
        array_push(globals, *entry);
    else if (entry)
        sink.put(sink.context, entry);
}

/* The old entries keep their order, since the first of several addresses on a line stands for all.
 */
size_t name_entries_merge(struct name_entries *old, struct name_entries *fresh, struct sink sink)
{
    weigh_modules(old);
    weigh_modules(fresh);
    note_list globals = {0};
    size_t changes = 0;
    ARRAY_EACH (entry, &old->entries) {
        const struct note *chosen = choose(old, fresh, entry);
        changes += !is_same(chosen, entry);
        put_chosen(chosen, &globals, sink);
    }
    ARRAY_EACH (entry, &fresh->entries) {
        bool is_wanted = !find(old, entry) && fills_in(old, fresh, entry);
        changes += is_wanted;
        put_chosen(is_wanted ? entry : NULL, &globals, sink);
    }
    put_globals(&globals, sink);
    return changes;
}
