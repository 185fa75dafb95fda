/* Finds an owner for a block that the program gave none, by its stack. A rule is the value of
 * --owner-of: NAME=PATTERN, or one of the short forms `module` and `folder`. */
#pragma once

#include "model/stacks.h"

#define OWNER_RULE_FORMS "NAME=PATTERN, module or folder"

bool owner_rule_is_valid(const char *rule);

struct named_pattern {
    const char *name, *pattern;
};

/* A zeroed one has no rule. */
struct owner_finder {
    ARRAY(struct named_pattern) named;
    const char *(*short_form)(struct names *names, const struct source_frame *frame); /* or null */
    ARRAY(uint16_t) rule_by_frame; /* 0 if it is untried, 1 for none, else the index plus two */
};

/* The rule must be valid. */
void owner_finder_add(struct owner_finder *finder, struct names *names, const char *rule);
void owner_finder_free(struct owner_finder *finder);

/* The name of the innermost function that a pattern matches; else what the short form gives; else
 * null. If several patterns match one function, the first counts. */
const char *owner_of_stack(struct owner_finder *finder, const struct stacks *stacks,
                           uint32_t stack);
