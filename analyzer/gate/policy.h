/* The rules that a trace is checked against, from options and policy files. See docs/ci.md. */
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "model/figures.h"

enum rule_kind {
    RULE_AT_MOST,
    RULE_AT_LEAST,
    RULE_GROWTH, /* from one occurrence of a phase to the next */
    RULE_OCCURS, /* the phase, at least `limit` times */
    RULE_LEAKS,  /* of at most `limit` bytes, and with 0, of no block */
    RULE_ABSENT,
    RULE_PRESENT,
};

#define EXIT_CHECKPOINT "exit"

/* The keys by which `heapsake policy --update` tells the limits that it wrote from the others. */
#define MEASURED_KEY "measured"
#define HEADROOM_KEY "written_with_headroom"
#define MIN_HEADROOM_KEY "written_with_min_headroom"

enum {
    POLICY_SCHEMA = 1,
    SUPPRESSIONS_MAX = 100000,
    SUPPRESSION_FILES_MAX = 256
};
enum {
    PLACES_HELD = (1 << PLACE_RESIDUE) - 1,
    PLACES_ALL = (1 << PLACES) - 1
};

/* What a rule does not name is null. */
struct rule {
    enum rule_kind kind;
    const char *process;
    const char *phase, *owner, *checkpoint, *root, *sentinel;
    const struct figure *figure;
    uint64_t limit;
    uint64_t warmup;     /* how many occurrences of the phase to skip */
    unsigned places;     /* a bit for each place in which a hit counts */
    const char *in_case; /* a run that leaves out this case need not have what the rule names */
};

/* All of the patterns that it has must match, each at any frame. */
struct suppression {
    const char *anywhere, *function, *file, *module;
    uint64_t max_bytes; /* in one process; UINT64_MAX is no cap */
    const char *reason; /* or null */
    const char *source; /* the file that it came from */
    const char *process;
    const char *in_case;     /* that a block must have been allocated in, or null */
    const char *declared_as; /* if it is a program's own, the whole text that the program gave */

    /* One from valgrind's format has these in place of patterns. */
    const char *name;
    const char *frames; /* a line for each, from the allocator outwards */
    bool spares_direct, spares_indirect;
};

struct policy {
    struct names texts;
    ARRAY(struct rule) rules;
    ARRAY(struct suppression) suppressions;
    size_t suppression_files; /* how many the policy files name */
    bool allow_unread, allow_killed_children;
    bool is_single_case;             /* the run is of one case, so the others are not expected */
    ARRAY(const char *) owner_rules; /* that a recording needs for the rules about owners */
};

/* Each of these adds to the policy. */
int policy_read(struct policy *policy, const char *path, struct error *error);
int policy_read_suppressions(struct policy *policy, const char *path, struct error *error);
/* The same for a text that ends in a newline, which it cuts into lines. */
int policy_parse_suppressions(struct policy *policy, char *text, const char *source,
                              struct error *error);

/* `option` is a rule's option without its dashes, such as "max-peak". */
int policy_add_option(struct policy *policy, const char *option, const char *argument,
                      struct error *error);

void policy_free(struct policy *policy);

bool policy_needs_scan(const struct policy *policy);
/* Whether a rule limits what only a root leads to. */
bool policy_needs_exclusive(const struct policy *policy);

static inline bool rule_counts_leaks(const struct rule *rule)
{
    return rule->kind == RULE_LEAKS || (rule->figure && rule->figure->counted == COUNTS_LEAKED);
}

/* The table of figures for what a rule names: the run, or a phase, owner, checkpoint or root. */
const struct figure *rule_figures(const struct rule *rule);

/* These describe it in words, without its limit. The caller frees the result. */
char *rule_describe(const struct rule *rule);
char *suppression_describe(const struct suppression *suppression);
