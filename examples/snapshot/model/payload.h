/* Payloads: the immutable, shared bytes that make up the bulk of a request.
 *
 * The bytes are a block of exactly their size, and the only blocks of the owner `payloads`. The
 * handle is a block apart, so that a trace tells payloads from the structures around them.
 * References are not atomic: one thread at a time may use a payload. */
#pragma once

#include <stddef.h>

enum payload_kind {
    PAYLOAD_VISIBLE,
    PAYLOAD_REPLAY,
    PAYLOAD_INLINE,
    PAYLOAD_READER,
};

/* Room for the longest prefix, an index of up to 14 digits and the colon. */
enum {
    PAYLOAD_MIN_BYTES = 32
};

struct payload {
    size_t references;
    size_t size;
    char *bytes; /* not terminated */
};

/* Has the tracer search for each kind's prefix. Call it before making any payload. */
void payload_register_sentinels(void);

/* The kind's prefix, the index and a colon, padded with `x` to `size` bytes. */
struct payload *payload_new(enum payload_kind kind, size_t index, size_t size);

/* Both accept null. */
struct payload *payload_share(struct payload *payload);
void payload_release(struct payload *payload);
