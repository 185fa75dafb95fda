/* Appends entries to a trace file, a compressed frame at a time. */
#pragma once

#include <zstd.h>

#include "base/entry_bytes.h"
#include "base/sink.h"
#include "format/spool.h"

struct trace_writer {
    int fd;
    int error; /* the errno of the first write that failed; nothing is written after it */
    uint64_t frame_count;
    uint64_t size, size_max; /* a write that would pass a maximum other than 0 fails with EFBIG */
    ZSTD_CCtx *compressor;
    entry_buffer frame;
    ARRAY(uint8_t) compressed;
};

/* Writes the header to an empty file. */
void trace_writer_start(struct trace_writer *writer, int fd, int compression_level);
void trace_writer_start_as(struct trace_writer *writer, int fd, int compression_level,
                           uint32_t version);

/* The same, for a file that is to be small rather than quickly written. */
void trace_writer_start_packed(struct trace_writer *writer, int fd, uint32_t version);
void trace_writer_free(struct trace_writer *writer);

/* Adds an entry to the frame, which the caller flushes before it nears TRACE_FRAME_MAX. */
void trace_writer_put(struct trace_writer *writer, const struct note *entry);

/* The same, but it first flushes a frame that has no room. */
void trace_writer_fit(struct trace_writer *writer, const struct note *entry);

void image_entry_put(struct sink sink, uint64_t number, const struct image_facts *facts);

/* Takes back the entries of the frame. */
void trace_writer_discard(struct trace_writer *writer);

/* True if every entry so far is in the file. */
bool trace_writer_flush(struct trace_writer *writer);
