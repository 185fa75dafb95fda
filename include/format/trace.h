/* The trace file: zstd frames with checksums, after a header that zstd skips. A frame holds its
 * own number, from 0, and then entries, which are notes. docs/trace-format.md has the details. */
#pragma once

#include "format/record.h"

/* A skippable frame of twelve bytes: the product's name, then the version. */
#define TRACE_MAGIC "\x5e\x2a\x4d\x18\x0c\0\0\0heapsake"

enum {
    TRACE_MAGIC_SIZE = sizeof TRACE_MAGIC - 1,
    TRACE_HEADER_SIZE = TRACE_MAGIC_SIZE + sizeof(uint32_t),
    TRACE_FRAME_MAX = 1 << 20, /* uncompressed */
};

/* While `record` runs, and if it is killed, the spool is the trace's path with this added. */
#define TRACE_SPOOL_SUFFIX ".spool"

enum image_fate {
    FATE_ENDED,
    FATE_RUNNING, /* when the spool was last read */
    FATE_DAMAGED,
    FATE_STILLBORN, /* its file has no control page */
};

/* Numbers first; after the semicolon, the bytes. */
enum entry_type {
    ENTRY_IMAGE = 1, /* image, then the numbers of image_facts; allocator */
    ENTRY_PIECE,     /* image, lane, chunk's sequence, offset in it, its base stamp, lane_kind;
                        records */
    ENTRY_IMAGE_END, /* image, image_ending, exit status, errno that stopped recording, image_fate,
 programs started */
    ENTRY_WATERMARK, /* stamp: the records so far that are older can be replayed */
    ENTRY_SYMBOL,    /* module's key, address; for each function from the innermost: its line,
                        then its name and its file, each NUL-terminated */
    ENTRY_GLOBAL,    /* module's key, address, size; name */
    ENTRY_LAUNCH,    /* pid; the program that `record` started */
    ENTRY_STATUS,    /* pid, wait status */
    ENTRY_END,
    ENTRY_PACKED, /* image, lane, stamp, last ordinal; records, as packed.h has them */
};
