/* What each owner and counter came to in a phase. A phase lists only those that changed in it, so
 * that memory does not grow with phases times owners. The others stayed at the level that they had
 * when it began, which the process's lists of steps give. */
#pragma once

#include "model/process.h"

struct level {
    uint64_t value;
    uint32_t steps; /* that have led to it */
    bool is_listed;
};

/* Follows a list of steps, forwards or back. */
struct level_cursor {
    const level_steps *steps;
    size_t position;
    ARRAY(struct level) levels; /* by index */
    ARRAY(uint32_t) listed;     /* at least the indexes whose levels are of interest */
};

/* Moves to the start of the phase with this serial. */
void levels_seek(struct level_cursor *cursor, uint64_t serial);
uint64_t level_of(const struct level_cursor *cursor, uint32_t index);
void level_cursor_free(struct level_cursor *cursor);

/* Gives whole figures for a process's phases. It is quickest if they are asked for in order. What
 * it returns lasts until the next call. */
struct share_reader {
    const struct process *process;
    struct level_cursor owner_levels, counter_levels;
    struct phase_owner owner;
    phase_owners owners;
    phase_counters counters;
};

struct share_reader share_reader_of(const struct process *process);
/* For nothing but the phase that has just ended, while the replay runs. */
struct share_reader share_reader_of_latest(const struct process *process);
void share_reader_free(struct share_reader *reader);

const struct phase_owner *shares_owner(struct share_reader *reader, const struct phase *phase,
                                       const struct owner *owner);

/* Those that had a block in the phase, and those that were set before its end, by index. */
const phase_owners *shares_owners(struct share_reader *reader, const struct phase *phase);
const phase_counters *shares_counters(struct share_reader *reader, const struct phase *phase);
