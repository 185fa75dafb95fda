/* What to record, and how. */
#pragma once

#include <stdbool.h>

#include "base/array.h"

struct record_options {
    const char *output;
    const char *allocator; /* null is the program's own */
    bool scan;
    ARRAY(const char *) sentinels; /* NAME=TEXT */
    char **command;
};
