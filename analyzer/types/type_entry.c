#include "types/type_entry.h"

enum {
    /* An entry must fit in a zstd frame. Members past the limit are left out. */
    ENTRY_BYTES_MAX = TRACE_FRAME_MAX / 8,
};

void type_writer_free(struct type_writer *writer)
{
    map_free(&writer->written);
    array_free(&writer->waiting);
    array_free(&writer->bytes);
}

static uint64_t want(struct type_writer *writer, struct type *type)
{
    if (!type)
        return 0;
    if (!map_get(&writer->written, type->key)) {
        *map_slot(&writer->written, type->key) = 1;
        array_push(&writer->waiting, type);
    }
    return type->key;
}

static void put_type(struct type_writer *writer, struct type_reader *reader, struct type *type)
{
    uint64_t target = want(writer, type_target(reader, type)), last_offset = 0;
    writer->bytes.count = 0;
    entry_add_text(&writer->bytes, type->name);
    ARRAY_EACH (member, &type->members) {
        if (writer->bytes.count > ENTRY_BYTES_MAX)
            break;
        entry_add_number(&writer->bytes, (member->offset - last_offset) << 1 | member->is_payload);
        entry_add_number(&writer->bytes, want(writer, member->type));
        entry_add_text(&writer->bytes, member->name);
        last_offset = member->offset;
    }
    SINK_PUT(writer->sink, ENTRY_TYPE,
             .numbers = {type->key, type->kind, type->size, target, type->flags},
             .bytes = writer->bytes.items, .size = writer->bytes.count);
}

uint64_t type_writer_put(struct type_writer *writer, struct type_reader *reader, struct type *type)
{
    uint64_t key = want(writer, type);
    while (writer->waiting.count)
        put_type(writer, reader, writer->waiting.items[--writer->waiting.count]);
    return key;
}

void type_writer_put_call(struct type_writer *writer, struct type_reader *reader,
                          uint64_t module_key, uint64_t address,
                          const struct call_evidence *evidence)
{
    struct note entry = {ENTRY_CALL, .numbers = {module_key, address, evidence->flags}};
    for (size_t i = 0; i < CALL_TYPES_MAX; i++)
        entry.numbers[CALL_FIRST_TYPE + i] = type_writer_put(writer, reader, evidence->types[i]);
    if (evidence->flags || evidence->types[0])
        writer->sink.put(writer->sink.context, &entry);
}

struct type *type_entry_refer(struct type_table *table, uint64_t key)
{
    return key ? type_table_slot(table, key) : NULL;
}

void type_entry_read(struct type_table *table, const struct note *entry)
{
    const uint64_t *n = entry->numbers;
    struct type *type = type_entry_refer(table, n[TYPE_KEY]);
    if (!type || type->name)
        return;
    struct entry_bytes bytes = entry_bytes_of(entry);
    type->name = entry_take_text(&bytes, table->names) ?: names_keep(table->names, "?");
    type->kind = n[TYPE_KIND] <= TYPE_VARIANTS ? n[TYPE_KIND] : TYPE_OPAQUE;
    type->size = n[TYPE_SIZE];
    type->target = type_entry_refer(table, n[TYPE_TARGET]);
    type->flags = n[TYPE_FLAGS];
    for (uint64_t offset = 0; bytes.at < bytes.end;) {
        uint64_t step = entry_take_number(&bytes);
        struct type *inner = type_entry_refer(table, entry_take_number(&bytes));
        const char *name = entry_take_text(&bytes, table->names);
        if (__builtin_add_overflow(offset, step >> 1, &offset))
            break;
        array_push(&type->members, {name, offset, inner, step & 1});
    }
}

struct call_evidence type_entry_read_call(struct type_table *table, const struct note *entry)
{
    struct call_evidence evidence = {.flags = entry->numbers[CALL_FLAGS]};
    for (size_t i = 0; i < CALL_TYPES_MAX; i++)
        evidence.types[i] = type_entry_refer(table, entry->numbers[CALL_FIRST_TYPE + i]);
    return evidence;
}
