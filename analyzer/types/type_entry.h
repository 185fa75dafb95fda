/* Types and the evidence of calls, as entries of a trace. docs/trace-format.md has the details. */
#pragma once

#include "base/entry_bytes.h"
#include "base/sink.h"
#include "types/call.h"
#include "types/type_reader.h"

enum type_numbers {
    TYPE_KEY,
    TYPE_KIND,
    TYPE_SIZE,
    TYPE_TARGET,
    TYPE_FLAGS
};

enum call_numbers {
    CALL_MODULE,
    CALL_ADDRESS,
    CALL_FLAGS,
    CALL_FIRST_TYPE
};

/* Writes each type to a trace once. Set `sink`, and zero the rest. */
struct type_writer {
    struct sink sink;
    struct map written; /* by key */
    ARRAY(struct type *) waiting;
    entry_buffer bytes;
};

void type_writer_free(struct type_writer *writer);

/* Writes a type and all that it leads to. Returns the key to refer to it by, or 0 for null. */
uint64_t type_writer_put(struct type_writer *writer, struct type_reader *reader, struct type *type);

/* Writes nothing if the evidence is empty. */
void type_writer_put_call(struct type_writer *writer, struct type_reader *reader,
                          uint64_t module_key, uint64_t address,
                          const struct call_evidence *evidence);

/* The type that an entry refers to, which a later entry may fill in. Null for 0. */
struct type *type_entry_refer(struct type_table *table, uint64_t key);

/* The first entry for a key counts. */
void type_entry_read(struct type_table *table, const struct note *entry);
struct call_evidence type_entry_read_call(struct type_table *table, const struct note *entry);
