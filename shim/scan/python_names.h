/* Writes the names of Python's variables and attributes at a checkpoint, and finds them in its
 * dicts. Only identifiers that the interpreter has interned are written: other keys may be the
 * program's data. Only the thread that has stopped the others may use this. */
#pragma once

#include "unwind/python_memory.h"
#include "writer/lane.h"

/* What the files that read Python's objects share. */
struct python_scan {
    struct lane *lane;
    struct stack_reader reader;
    struct cache numbers; /* by the address of a name, its number plus one */
    uint32_t name_count;
    /* The note that is being filled, and the last address in it. */
    uint8_t bytes[NOTE_BYTES_MAX], *end;
    uintptr_t address;
};

void python_scan_start(struct python_scan *scan, struct lane *lane);

/* The number of a str's text, or 0 if it has none. With `is_key`, also if it is no such
 * identifier. */
uint32_t python_name_of_string(struct python_scan *scan, uintptr_t string, bool is_key);

/* The same for a C string. */
uint32_t python_name_of_text(struct python_scan *scan, uintptr_t text);

/* Adds to the note that the word at `address` has this name, unless either is 0. */
void python_name_word(struct python_scan *scan, uint32_t name, uintptr_t address);

enum {
    PYTHON_PAIR_BYTES_MAX = 2 * VARINT_MAX
};

/* The entries of a table of keys that are left to read. */
struct python_entries {
    uintptr_t key, value; /* where the next of each is */
    size_t key_step, value_step, left;
};

/* `values` is a PyDictValues, or 0 if the table has the values too. */
struct python_entries python_entries_of_table(struct stack_reader *reader, uintptr_t table,
                                              uintptr_t values);

/* There are none unless it is a dict. */
struct python_entries python_entries_of_dict(struct stack_reader *reader, uintptr_t dict);

/* Gives the next entry's key, and the address of its value. */
bool python_entries_next(struct stack_reader *reader, struct python_entries *entries,
                         uintptr_t *key, uintptr_t *value);
