/* Mutates a trace by entries, records and numbers, and keeps its sizes and offsets true. Mutations
 * of bytes seldom do, and then the reader drops the rest of the lane. */
#include "base/map.h"
#include "format/hash.h"
#include "harness.h"

enum {
    GROWTH_MAX = 64,
    LAST_NOTE_TYPE = NOTE_GLOBALS_WANTED
};

typedef ARRAY(uint8_t) bytes;

/* An entry, or a record of a slice. */
struct item {
    struct record record;
    uint64_t stamp;
    struct note note;
};

typedef ARRAY(struct item) item_list;

struct mutation {
    uint64_t random;
    ARRAY(uint64_t) numbers; /* that the input has, so that ids and addresses meet again */
    ARRAY(void *) owned;
};

static uint64_t below(struct mutation *mutation, uint64_t limit)
{
    return hash_number(mutation->random++) % limit;
}

static uint8_t *copy_of(struct mutation *mutation, const void *source, size_t size)
{
    uint8_t *copy = allocate(size + GROWTH_MAX + DECODE_PADDING, 1);
    array_push(&mutation->owned, copy);
    return size ? memcpy(copy, source, size) : copy;
}

static uint64_t number_like(struct mutation *mutation, uint64_t old)
{
    uint64_t step = below(mutation, 5) << 3 * below(mutation, 3);
    step = below(mutation, 2) ? step : -step;
    uint64_t known = mutation->numbers.items[below(mutation, mutation->numbers.count)];
    const uint64_t choices[] = {known,
                                known,
                                known + step,
                                old + step,
                                below(mutation, 8),
                                below(mutation, 2) ? step : (UINT64_C(1) << 63) + step,
                                (UINT64_C(1) << below(mutation, 64)) - below(mutation, 2)};
    return choices[below(mutation, COUNT_OF(choices))];
}

static void learn(struct mutation *mutation, const struct item *item)
{
    const uint64_t *n = item->note.numbers;
    const uint64_t numbers[] = {item->record.address, item->record.size, n[0], n[1], n[2]};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i])
            array_push(&mutation->numbers, numbers[i]);
}

static bool is_note(const struct item *item)
{
    return item->record.kind == RECORD_NOTE;
}

static void change_number(struct mutation *mutation, struct item *item)
{
    uint64_t *const fields[] = {&item->record.address, &item->record.address, &item->record.size,
                                &item->record.slack,   &item->record.stack,   &item->stamp};
    uint64_t *number = is_note(item)
                           ? &item->note.numbers[below(mutation, below(mutation, 2) ? 3 : 9)]
                           : fields[below(mutation, COUNT_OF(fields))];
    *number = number_like(mutation, *number);
}

static void change_bytes(struct mutation *mutation, struct note *note)
{
    uint8_t *copy = copy_of(mutation, note->bytes, note->size);
    note->size = LLVMFuzzerMutate(copy, note->size, note->size + GROWTH_MAX);
    note->bytes = copy;
}

static void invent(struct mutation *mutation, struct item *item)
{
    item->record.kind = below(mutation, 2) ? RECORD_NOTE : 1 + below(mutation, RECORD_NOTE);
    item->note = (struct note){.type = 1 + below(mutation, LAST_NOTE_TYPE)};
    item->record.address = number_like(mutation, 0);
    item->record.size = number_like(mutation, 0);
    for (size_t i = below(mutation, 4); i--;)
        item->note.numbers[i] = number_like(mutation, 0);
}

/* Returns the copy. */
static struct item *repeat(item_list *items, size_t from, size_t to)
{
    struct item item = items->items[from];
    array_add(items);
    memmove(items->items + to + 1, items->items + to, (items->count - 1 - to) * sizeof item);
    items->items[to] = item;
    return &items->items[to];
}

static void change_list(struct mutation *mutation, item_list *items, bool of_records)
{
    size_t at = below(mutation, items->count), other = below(mutation, items->count);
    uint64_t choice = below(mutation, 8);
    if (choice == 0) {
        size_t count = below(mutation, 2) ? 1 : 1 + below(mutation, items->count - at);
        memmove(items->items + at, items->items + at + count,
                (items->count - at - count) * sizeof *items->items);
        items->count -= count;
    } else if (choice == 1) {
        repeat(items, other, at)->stamp = 0;
    } else if (choice == 2) {
        change_number(mutation, repeat(items, at, at + 1));
    } else if (choice <= 4 && of_records) {
        invent(mutation, repeat(items, at, at));
    } else if (choice <= 5 && is_note(&items->items[at])) {
        change_bytes(mutation, &items->items[at].note);
    } else {
        change_number(mutation, &items->items[at]);
    }
}

static void put_note(bytes *out, const struct note *note)
{
    uint8_t head[NOTE_HEAD_MAX];
    array_append(out, head, note_put_head(head, note) - head);
    array_append(out, note->bytes, note->size);
}

/* A slice is read as if it began its chunk, which gives the same steps when it is written. */
static item_list records_of(struct mutation *mutation, const struct note *slice)
{
    item_list records = {0};
    struct record_state state = {0};
    const uint8_t *cursor = slice->bytes, *end = cursor + slice->size;
    for (struct item item = {0}; cursor < end; item = (struct item){0}) {
        if (!record_get(&cursor, end, &state, &item.record, &item.note))
            break;
        item.stamp = state.stamp;
        array_push(&records, item);
        learn(mutation, &item);
    }
    return records;
}

static void change_slice(struct mutation *mutation, struct note *slice)
{
    item_list records = records_of(mutation, slice);
    for (size_t count = 1 + below(mutation, 3); count && records.count; count--)
        change_list(mutation, &records, true);
    bytes out = {0};
    struct record_state state = {0};
    ARRAY_EACH (item, &records) {
        uint8_t head[RECORD_MAX + VARINT_MAX];
        uint64_t stamp = item->stamp > state.stamp ? item->stamp : 0;
        array_append(&out, head, record_put(head, &state, stamp, item->record) - head);
        if (is_note(item))
            put_note(&out, &item->note);
    }
    slice->bytes = copy_of(mutation, out.items, slice->size = out.count);
    array_free(&out);
    array_free(&records);
}

/* One with records, the likelier the more it has. Null if there is none. */
static struct note *choose_lane_entry(struct mutation *mutation, const item_list *entries)
{
    struct note *chosen = NULL;
    size_t total = 0;
    ARRAY_EACH (entry, entries) {
        struct note *note = &entry->note;
        if ((note->type == ENTRY_SLICE || note->type == ENTRY_PACKED || note->type == ENTRY_JUMPS ||
             note->type == ENTRY_KEYFRAME) &&
            note->size)
            chosen = below(mutation, total += note->size) < note->size ? note : chosen;
    }
    return chosen;
}

static bytes joined(const item_list *entries)
{
    bytes out = {0};
    struct map lengths = {0}; /* of each chunk so far, plus one */
    ARRAY_EACH (entry, entries) {
        uint64_t *numbers = entry->note.numbers;
        if (entry->note.type == ENTRY_SLICE) {
            uint32_t *length =
                map_slot(&lengths, hash_bytes(0, numbers, SLICE_OFFSET * sizeof *numbers));
            numbers[SLICE_OFFSET] = *length ? *length - 1 : 0;
            *length = numbers[SLICE_OFFSET] + entry->note.size + 1;
        }
        put_note(&out, &entry->note);
    }
    map_free(&lengths);
    return out;
}

/* A stored trace has thousands of libc's variables, and each would be a place to waste a change. */
static void keep_entry(void *out, const struct note *entry)
{
    if (entry->type != ENTRY_GLOBAL || ((bytes *)out)->count % 64 == 0)
        put_note(out, entry);
}

static void ignore_gap(void *context, const char *reason, bool events_lost)
{
    (void)context, (void)reason, (void)events_lost;
}

static item_list entries_of(struct mutation *mutation, const uint8_t *data, size_t size)
{
    bytes content = {0};
    struct trace_reading reading = {{keep_entry, &content}, .on_gap = ignore_gap};
    if (size < TRACE_MAGIC_SIZE || memcmp(data, TRACE_MAGIC, TRACE_MAGIC_SIZE) != 0)
        array_append(&content, data, size);
    else
        trace_read(scratch_file("mutated", data, size), &reading, &(struct error){0});

    item_list entries = {0};
    const uint8_t *cursor = copy_of(mutation, content.items, content.count);
    const uint8_t *end = cursor + content.count;
    for (struct note entry; cursor < end && note_get(&cursor, end, &entry);)
        array_push(&entries, {{.kind = RECORD_NOTE}, .note = entry});
    array_free(&content);
    return entries;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    struct mutation mutation = {.random = hash_number(seed)};
    array_push(&mutation.numbers, 1);
    item_list entries = entries_of(&mutation, data, size);
    struct note *lane = below(&mutation, 4) ? choose_lane_entry(&mutation, &entries) : NULL;
    if (lane && lane->type == ENTRY_SLICE && below(&mutation, 8)) {
        change_slice(&mutation, lane);
    } else if (lane) {
        change_bytes(&mutation, lane);
    } else if (entries.count) {
        ARRAY_EACH (entry, &entries)
            learn(&mutation, entry);
        change_list(&mutation, &entries, false);
    }

    bytes out = joined(&entries);
    if (out.count && out.count <= capacity && below(&mutation, 16))
        memcpy(data, out.items, size = out.count);
    else
        size = LLVMFuzzerMutate(data, size, capacity);
    ARRAY_EACH (owned, &mutation.owned)
        free(*owned);
    array_free(&mutation.owned);
    array_free(&mutation.numbers);
    array_free(&entries);
    array_free(&out);
    return size;
}
