#include "inputs.h"

#include <assert.h>

#include "checked.h"

struct stored_image {
    struct payload *image;
};

static const struct payload *read_stored_image(const void *context)
{
    const struct stored_image *stored = context;
    return stored->image;
}

static void release_stored_image(void *context)
{
    struct stored_image *stored = context;
    payload_release(stored->image);
    free(stored);
}

struct input input_tool_output(struct payload *image)
{
    struct stored_image *stored = checked(malloc(sizeof *stored));
    stored->image = payload_share(image);
    return (struct input){.kind = INPUT_TOOL_OUTPUT,
                          .reader = {read_stored_image, release_stored_image, stored}};
}

struct inputs *inputs_new(size_t capacity)
{
    struct inputs *inputs = checked(calloc(1, sizeof *inputs + capacity * sizeof(struct input)));
    inputs->references = 1;
    inputs->capacity = capacity;
    return inputs;
}

/* Member by member: the padding of `item` is old stack, and could pass for a pointer. */
void inputs_add(struct inputs *inputs, struct input item)
{
    assert(inputs->count < inputs->capacity);
    struct input *slot = &inputs->items[inputs->count++];
    slot->kind = item.kind;
    if (item.kind == INPUT_TOOL_OUTPUT)
        slot->reader = item.reader;
    else
        slot->payload = item.payload;
}

struct inputs *inputs_share(struct inputs *inputs)
{
    inputs->references++;
    return inputs;
}

void inputs_release(struct inputs *inputs)
{
    if (!inputs || --inputs->references)
        return;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct input *item = &inputs->items[i];
        if (item->kind == INPUT_TOOL_OUTPUT)
            item->reader.release(item->reader.context);
        else
            payload_release(item->payload);
    }
    free(inputs);
}
