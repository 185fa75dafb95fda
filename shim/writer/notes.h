/* The notes that several hooks write. */
#pragma once

#include "writer/lane.h"

/* Records that a request could not be followed. The report shows the text as a warning. */
void note_problem(struct lane *lane, const char *problem);

/* How many bytes to record of a name from the program. A long name is cut, and null is "". */
size_t name_size(struct lane *lane, const char *name, size_t limit);

/* Writes a note whose bytes are a name. */
void note_named(struct lane *lane, enum note_type type, uint64_t number, const char *name);

/* The key by which records refer to a name. The first use records the name itself. */
uint64_t name_key(struct lane *lane, const char *name, size_t size);

/* For a new trace, which has none of the names so far. */
void names_forget(void);

/* A note of the time, the CPU time and the RSS. NOTE_USAGE also gets the peak RSS. A thread's
 * phase edges that are close in time share one reading of the RSS. */
void note_usage(struct lane *lane, enum note_type type, const char *name);

/* Writes any number of bytes, in as many notes as they need. */
void note_in_parts(struct lane *lane, enum note_type type, const char *bytes, size_t size);

/* Records the program's arguments. */
void note_command(struct lane *lane);

/* Passes each line of VARIABLE_OWNER_OF on to the analyzer, which applies it. */
void note_owner_rules(struct lane *lane);
void note_path_labels(struct lane *lane);
