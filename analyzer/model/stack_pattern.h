/* Picks stacks by a pattern, as LeakSanitizer's suppressions do: it matches any part of a function,
 * a source file or a module, at any frame. `*` is any text, and `^` and `$` anchor an end.
 * FILE:LINE matches the calls on that line. A function matches by its full name, by that without
 * its return type, or by its short name. */
#pragma once

#include "model/stacks.h"

enum frame_fields {
    FIELD_FUNCTION = 1,
    FIELD_FILE = 2,
    FIELD_MODULE = 4
};

struct stack_pattern {
    const struct stacks *stacks;
    const char *text;
    unsigned fields; /* 0 is all of them */
    /* A match that lies wholly in a return type does not count. */
    bool spares_return_types;
    bool with_aliases;       /* a function also matches by each of its frame_aliases */
    ARRAY(uint8_t) verdicts; /* by frame */
};

bool frame_matches(const struct stack_pattern *pattern, const struct frame *frame);
bool stack_matches(struct stack_pattern *pattern, uint32_t stack);
void stack_pattern_free(struct stack_pattern *pattern);

bool pattern_matches(const char *pattern, const char *text);
