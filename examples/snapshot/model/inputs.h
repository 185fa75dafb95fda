/* The inputs of a request: an immutable, shared list of what the user and the tools sent. */
#pragma once

#include "payload.h"

enum input_kind {
    INPUT_TEXT,
    INPUT_REPLAY,
    INPUT_IMAGE,
    INPUT_TOOL_OUTPUT,
};

/* How to get at a stored image. Only the callbacks know what the context holds. */
struct image_reader {
    const struct payload *(*read)(const void *context);
    void (*release)(void *context);
    void *context;
};

struct input {
    enum input_kind kind;
    union {
        struct payload *payload;    /* of a text, a replay item or an inline image */
        struct image_reader reader; /* of a tool output */
    };
};

struct inputs {
    size_t references;
    size_t count, capacity;
    struct input items[];
};

struct inputs *inputs_new(size_t capacity);

/* The list takes over the item's payload or reader. */
void inputs_add(struct inputs *inputs, struct input item);

/* A tool output whose reader's context holds a reference of its own to `image`. */
struct input input_tool_output(struct payload *image);

struct inputs *inputs_share(struct inputs *inputs);

/* Accepts null. */
void inputs_release(struct inputs *inputs);
