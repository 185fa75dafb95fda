#include "trace/limits.h"

#include <assert.h>

#include "base/units.h"
#include "format/trace.h"

static const struct {
    uint64_t most;
    const char *what;
} limits[] = {
    [LIMIT_LANES] = {1 << 17, "lanes, or threads at once, in a process"},
    [LIMIT_NOTE_BYTES] = {1 << 14, "bytes in a note"},
    [LIMIT_STACK_DEPTH] = {1 << 14, "frames in a stack"},
    [LIMIT_INLINE_DEPTH] = {1 << 8, "functions inlined at one address"},
    [LIMIT_LOCALS] = {LOCALS_MAX, "variables in a frame"},
    [LIMIT_OWNERS] = {1 << 18, "owners in a process"}, /* a block has 22 bits for its owner */
    [LIMIT_LABELS] = {1 << 14, "labels in a process"},
    [LIMIT_ROOTS] = {1 << 16, "named roots, or root regions, in a process"},
    [LIMIT_PATH_BYTES] = {1 << 27, "bytes in the distinct paths of nested phases"},
    [LIMIT_PHASE_SHARES] = {1 << 28, "phases times owners and counters in a process"},
    [LIMIT_ROOT_SHARES] = {1 << 26, "checkpoints times named roots in a process"},
    [LIMIT_FORKS] = {1 << 12, "forks under way in a process"},
    [LIMIT_FORK_COPIES] = {1 << 28, "live blocks times forks whose child has not appeared"},
};

bool limit_allows(enum limit *passed, enum limit limit, uint64_t amount)
{
    if (!*passed && amount > limits[limit].most)
        *passed = limit;
    return !*passed;
}

int limit_explain(enum limit limit, const char *path, struct error *error)
{
    assert(limit != WITHIN_LIMITS);
    return fail(error,
                "%s has more than %s %s, the most that heapsake reads: it is damaged, or else "
                "record less of the run",
                path, human_count(limits[limit].most).text, limits[limit].what);
}
