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

struct symbol_counts symbol_entry_count(const struct note *entry)
{
    struct symbol_counts counts = {0};
    for (struct entry_bytes bytes = entry_bytes_of(entry); bytes.at < bytes.end;) {
        counts.lines += entry_take_number(&bytes) != 0;
        counts.functions += entry_skip_text(&bytes) != 0;
        entry_skip_text(&bytes);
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

/* What to do with the fresh entries about a module's calls, where having no entry is an answer too.
 * What a call seemed to do in stripped code must not outlast a whole reading. Nor may a partial
 * reading fill in where a better one had nothing to say. */
enum calls_use {
    CALLS_IGNORED,
    CALLS_ADDED,
    CALLS_REPLACE
};

static enum calls_use use_of_calls(const struct name_entries *old, const struct name_entries *fresh,
                                   uint64_t module_key)
{
    struct module_knowledge now = knowledge_of(fresh, module_key);
    uint64_t before = knowledge_of(old, module_key).worth;
    if (now.worth >= before && now.is_whole && !now.lacked_capstone)
        return CALLS_REPLACE;
    return now.worth > before ? CALLS_ADDED : CALLS_IGNORED;
}

/* The better of two entries about one subject, of which one may be null. Null if neither is kept.
 */
static const struct note *choose(const struct name_entries *old, const struct note *kept,
                                 const struct name_entries *fresh, const struct note *rival)
{
    const struct note *either = kept ?: rival;
    uint64_t module_key = either->numbers[0];
    enum calls_use use =
        either->type == ENTRY_CALL ? use_of_calls(old, fresh, module_key) : CALLS_ADDED;
    if (use != CALLS_ADDED)
        return use == CALLS_REPLACE ? rival : kept;
    if (!kept || !rival)
        return either;
    bool wins_tie = kept->type == ENTRY_TYPE || name_entries_fresh_leads(old, fresh, module_key);
    return worth_of(fresh, rival) + wins_tie > worth_of(old, kept) ? rival : kept;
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

/* The old entries keep their order, since the first of several addresses on a line stands for all.
 * Returns whether any that is chosen is not an old one. */
static bool choose_all(const struct name_entries *old, const struct name_entries *fresh,
                       bool of_types, note_list *chosen)
{
    bool has_changed = false;
    ARRAY_EACH (entry, &old->entries) {
        if ((entry->type == ENTRY_TYPE) != of_types)
            continue;
        const struct note *better = choose(old, entry, fresh, find(fresh, entry));
        has_changed |= !is_same(better, entry);
        if (better)
            array_push(chosen, *better);
    }
    ARRAY_EACH (entry, &fresh->entries) {
        if ((entry->type == ENTRY_TYPE) != of_types || find(old, entry) ||
            !choose(old, NULL, fresh, entry))
            continue;
        has_changed = true;
        array_push(chosen, *entry);
    }
    return has_changed;
}

bool name_entries_merge(struct name_entries *old, struct name_entries *fresh, struct sink sink)
{
    static const struct name_entries none;
    weigh_modules(old);
    weigh_modules(fresh);
    note_list chosen = {0}, globals = {0};
    bool has_changed = choose_all(old, fresh, false, &chosen);
    /* Unless a fresh entry was chosen, nothing refers to a fresh type. */
    choose_all(old, has_changed ? fresh : &none, true, &chosen);
    ARRAY_EACH (entry, &chosen) {
        if (entry->type == ENTRY_GLOBAL)
            array_push(&globals, *entry);
        else
            sink.put(sink.context, entry);
    }
    array_free(&chosen);
    put_globals(&globals, sink);
    return has_changed;
}
