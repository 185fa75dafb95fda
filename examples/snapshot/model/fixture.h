/* Made-up requests. All their blocks but the payloads belong to the owner `inputs`. */
#pragma once

#include <stdbool.h>

#include "inputs.h"

/* What each item of a request consists of. */
struct fixture {
    const char *name;
    bool has_text, has_replay, has_tool_output;
};

/* `text`, `replay` or `mixed`; null for any other name. */
const struct fixture *fixture_find(const char *name);

struct inputs *fixture_inputs(const struct fixture *fixture, size_t count, size_t payload_bytes);

/* 256 bytes of text, and 1 MiB each of replay item, inline image and stored image. */
struct inputs *fixture_one_of_each(void);
