/* The entries that the symbolizer adds to a trace, held in memory, so that those which a trace has
 * can be weighed against those which other files give. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "base/sink.h"

/* A zeroed set is empty. */
struct name_entries {
    ARRAY(struct note) entries; /* in order of arrival; each owns its bytes */
    struct map by_subject;
    ARRAY(struct module_knowledge {
        uint64_t worth; /* of all but its calls. It grows with what the module's files tell. */
        bool lacked_capstone;
        bool is_whole; /* the caller has said so */
    }) modules;
    struct map module_by_key;
};

bool is_name_entry(const struct note *entry);

/* Takes such entries, and ignores others. As in a replay, the first about a subject counts. */
struct sink name_entries_sink(struct name_entries *set);
void name_entries_free(struct name_entries *set);

/* Says that a module's machine code was read, and every part of its debug info. */
void name_entries_mark_whole(struct name_entries *set, uint64_t module_key);

/* Puts the better entry about each subject. Returns whether any differs from the old one. */
bool name_entries_merge(struct name_entries *old, struct name_entries *fresh, struct sink sink);

/* After a merge: whether the fresh entries about a module tell at least what the old ones do. */
bool name_entries_fresh_leads(const struct name_entries *old, const struct name_entries *fresh,
                              uint64_t module_key);

struct symbol_counts {
    unsigned functions, lines;
};

/* How many of the functions in an ENTRY_SYMBOL have a name, and a line. */
struct symbol_counts symbol_entry_count(const struct note *entry);
