#include "payload.h"

#include <assert.h>
#include <heapsake.h>
#include <stdio.h>
#include <string.h>

#include "checked.h"

/* The prefixes are in read-only memory, which a checkpoint does not search. */
static const struct {
    const char *sentinel;
    const char *prefix;
} kinds[] = {
    [PAYLOAD_VISIBLE] = {"visible", "VISIBLE_SENTINEL:"},
    [PAYLOAD_REPLAY] = {"replay", "REPLAY_SENTINEL:"},
    [PAYLOAD_INLINE] = {"inline", "INLINE_SENTINEL:"},
    [PAYLOAD_READER] = {"reader", "READER_SENTINEL:"},
};

void payload_register_sentinels(void)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        heapsake_sentinel(kinds[i].sentinel, kinds[i].prefix, strlen(kinds[i].prefix));
}

/* A byte at a time: memcpy would leave a whole prefix in a vector register, which the next signal
 * saves on the stack, where it counts as a hit. */
static volatile char *put_text(volatile char *target, const char *text)
{
    while (*text)
        *target++ = *text++;
    return target;
}

struct payload *payload_new(enum payload_kind kind, size_t index, size_t size)
{
    char number[24];
    snprintf(number, sizeof number, "%zu:", index);
    assert(strlen(kinds[kind].prefix) + strlen(number) <= size);

    heapsake_owner_push("payloads");
    char *bytes = checked(malloc(size));
    heapsake_owner_pop();
    memset(bytes, 'x', size);
    put_text(put_text(bytes, kinds[kind].prefix), number);

    struct payload *payload = checked(malloc(sizeof *payload));
    *payload = (struct payload){.references = 1, .size = size, .bytes = bytes};
    return payload;
}

struct payload *payload_share(struct payload *payload)
{
    if (payload)
        payload->references++;
    return payload;
}

void payload_release(struct payload *payload)
{
    if (!payload || --payload->references)
        return;
    free(payload->bytes);
    free(payload);
}
