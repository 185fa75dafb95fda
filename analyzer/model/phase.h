/* What the replay finds out about one occurrence of a phase. Its process is in process.h. */
#pragma once

#include "base/array.h"
#include "model/tally.h"

struct phase_owner {
    const char *name;
    uint64_t allocations, allocated_bytes, peak_bytes, end_bytes;
    uint32_t index; /* in the process */
};

struct phase_counter {
    const char *name;
    int64_t peak, end;
    uint32_t index;
};

typedef ARRAY(struct phase_owner) phase_owners;
typedef ARRAY(struct phase_counter) phase_counters;

struct usage {
    uint64_t stamp, time_ns, cpu_ns, rss_bytes;
};

/* The last loop that a benchmark ran in a phase. */
struct loop {
    uint32_t number; /* from 1; with 0 there was none, and the whole phase stands for it */
    bool is_running;
    struct amount allocated;
    uint64_t iterations; /* 0 unless the phase is a benchmark */
};

/* Of a phase that stands for some older occurrences, which a capped trace has merged. Its peaks and
 * retained bytes are their maxima, its counts are their sums, and it has no counters. */
struct merged {
    uint64_t count; /* 0 for a single occurrence */
    uint64_t added_peak_bytes, wall_ns;
    bool is_mixed; /* they had all kinds of names */
};

/* One occurrence. Phases are numbered from 1 in order of beginning, and 0 is none. */
struct phase {
    const char *path, *name;
    uint32_t parent, depth;
    uint64_t serial;  /* like its number, but unchanged when `watch` forgets earlier phases */
    bool unfinished;  /* the image ended first */
    bool is_case;     /* of a test suite */
    bool is_skipped;  /* such a case did not run after all */
    bool knows_leaks; /* a checkpoint that judges leaks came after its start */
    uint64_t start_bytes, peak_bytes, end_bytes;
    uint64_t allocations, allocated_bytes, frees, retained_bytes, unfreed_bytes;
    uint64_t leaked_bytes; /* before any suppression; see `knows_leaks` */
    struct loop loop;
    uint64_t start_mapped_bytes, peak_mapped_bytes, end_mapped_bytes, retained_mapped_bytes;
    uint64_t peak_rss_bytes;
    struct usage start, end;
    phase_owners owners; /* only those that changed in it: see shares.h */
    phase_counters counters;
    struct merged merged;
};

static inline uint64_t phase_occurrences(const struct phase *phase)
{
    return phase->merged.count ?: 1;
}

static inline uint64_t phase_added_peak(const struct phase *phase)
{
    if (phase->merged.count)
        return phase->merged.added_peak_bytes;
    return phase->peak_bytes - MIN(phase->start_bytes, phase->peak_bytes);
}

static inline uint64_t phase_wall_ns(const struct phase *phase)
{
    if (phase->merged.count)
        return phase->merged.wall_ns;
    return phase->end.time_ns - MIN(phase->start.time_ns, phase->end.time_ns);
}

static inline uint64_t phase_cpu_ns(const struct phase *phase)
{
    return phase->end.cpu_ns - phase->start.cpu_ns;
}

/* Of the occurrences of one path. Peaks and retained bytes are maxima; the rest are sums. */
struct phase_summary {
    const struct phase *last;
    bool unfinished;
    uint64_t count, peak_bytes, added_peak_bytes, peak_mapped_bytes, retained_bytes;
    uint64_t unfreed_bytes, leaked_bytes, allocations, allocated_bytes, wall_ns;
};

void phase_summary_add(struct phase_summary *summary, const struct phase *phase);
