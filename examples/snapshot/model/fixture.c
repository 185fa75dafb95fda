#include "fixture.h"

#include <heapsake.h>
#include <string.h>

#include "checked.h"

enum {
    SMALL_BYTES = 256,
    LARGE_BYTES = 1 << 20
};

static const struct fixture fixtures[] = {
    {"text", .has_text = true},
    {"replay", .has_replay = true},
    {"mixed", .has_text = true, .has_replay = true, .has_tool_output = true},
};

const struct fixture *fixture_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(fixtures); i++)
        if (strcmp(fixtures[i].name, name) == 0)
            return &fixtures[i];
    return NULL;
}

static void add_payload(struct inputs *inputs, enum input_kind kind, struct payload *payload)
{
    inputs_add(inputs, (struct input){.kind = kind, .payload = payload});
}

struct inputs *fixture_inputs(const struct fixture *fixture, size_t count, size_t payload_bytes)
{
    heapsake_owner_push("inputs");
    size_t inputs_per_item = fixture->has_text + fixture->has_replay + fixture->has_tool_output;
    struct inputs *inputs = inputs_new(count * inputs_per_item);

    /* The modelled service retained two payloads for each mixed item, its text and its replay item.
     * So the tool outputs bring none of their own, and all read one small image. */
    struct payload *image =
        fixture->has_tool_output ? payload_new(PAYLOAD_READER, 1, SMALL_BYTES) : NULL;

    for (size_t index = 1; index <= count; index++) {
        if (fixture->has_text)
            add_payload(inputs, INPUT_TEXT, payload_new(PAYLOAD_VISIBLE, index, payload_bytes));
        if (fixture->has_replay)
            add_payload(inputs, INPUT_REPLAY, payload_new(PAYLOAD_REPLAY, index, payload_bytes));
        if (fixture->has_tool_output)
            inputs_add(inputs, input_tool_output(image));
    }
    payload_release(image);
    heapsake_owner_pop();
    return inputs;
}

struct inputs *fixture_one_of_each(void)
{
    heapsake_owner_push("inputs");
    struct inputs *inputs = inputs_new(4);
    add_payload(inputs, INPUT_TEXT, payload_new(PAYLOAD_VISIBLE, 1, SMALL_BYTES));
    add_payload(inputs, INPUT_REPLAY, payload_new(PAYLOAD_REPLAY, 1, LARGE_BYTES));
    add_payload(inputs, INPUT_IMAGE, payload_new(PAYLOAD_INLINE, 1, LARGE_BYTES));
    struct payload *image = payload_new(PAYLOAD_READER, 1, LARGE_BYTES);
    inputs_add(inputs, input_tool_output(image));
    payload_release(image);
    heapsake_owner_pop();
    return inputs;
}
