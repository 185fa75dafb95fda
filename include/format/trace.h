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
    /* Those of a trace with an ENTRY_JUMPS, and with a keyframe. Any other has FORMAT_VERSION.
     * Version 2 has a keyframe whose phases list their idle owners and counters too. */
    JUMPS_VERSION = 3,
    KEYFRAME_VERSION = 4,
    NEWEST_VERSION = KEYFRAME_VERSION,
    /* The image of the slices that have the modules and frames from before a keyframe. */
    KEYFRAME_IMAGE = 0,
};

/* While `record` runs, and if it is killed, the spool is the trace's path with this added. */
#define TRACE_SPOOL_SUFFIX ".spool"

enum image_fate {
    FATE_ENDED,
    FATE_RUNNING, /* when the spool was last read */
    FATE_DAMAGED,
    FATE_NEVER_STARTED, /* its spool file never got a control page */
};

/* Each comment lists an entry's numbers and, after the semicolon, its bytes. */
enum entry_type {
    ENTRY_IMAGE = 1, /* start_numbers; allocator */
    ENTRY_SLICE,     /* slice_numbers; some whole records of one chunk */
    ENTRY_IMAGE_END, /* end_numbers */
    ENTRY_WATERMARK, /* stamp: all older records have arrived, and can be replayed */
    ENTRY_SYMBOL,    /* module's key, address; for each function from the innermost: its line,
                        then its name and its file, each NUL-terminated */
    ENTRY_GLOBAL,    /* module's key, address, size; name */
    ENTRY_LAUNCH,    /* pid; the program that `record` started */
    ENTRY_STATUS, /* pid, wait status, page faults of the children it waited for; its last name */
    ENTRY_END,
    ENTRY_PACKED, /* packed_numbers; records, as packed.h has them */
    ENTRY_TYPE, /* key, type_kind, size, its target's key, type_flags; its name, then its members */
    ENTRY_CALL, /* module's key, address, call_flags, the keys of up to four types */
    ENTRY_ANSWERED, /* what the next slice's NOTE_WANTED ask for is stored, if it could be found */
    ENTRY_VARIABLE, /* module's key, wanted_kind, address, size, type's key, its offset if it is a
                       piece of a variable; its name, unless its symbol's will do */
    ENTRY_VTABLE,   /* module's key, address, type's key */
    ENTRY_LOCALS,   /* module's key, a frame's address; its variables */
    ENTRY_ALIASES,  /* module's key, address; each linker name of its function, NUL-terminated */
    ENTRY_JUMPS,    /* its number; ages, for the packed entries up to the next of these */

    ENTRY_KEYFRAME = 24, /* ; more of the replay's state, in place of the entries that led to it */
    ENTRY_RESUME,        /* the next frame's number, the size of the keyframe, which ends here */
    ENTRY_STOPPED,       /* the cap; why `record` could not keep to it, and so stored no more */
};

/* These let an ENTRY_LOCALS fit in a zstd frame. */
enum {
    LOCALS_MAX = 512,
    LOCAL_NAME_BYTES_MAX = 256,
};

/* Where a local variable is: at an offset from one of three addresses, or in a register. */
enum local_base {
    LOCAL_AT_CFA,
    LOCAL_AT_SP,
    LOCAL_AT_BP,
    LOCAL_IN_REGISTER, /* plus its number in DWARF */
};

/* Which of a variable's pointers may be left over from before it was set, or from a freed block. */
enum staleness {
    STALE_NONE,
    STALE_PLAIN_POINTERS, /* a container's are in order, since its constructor has run */
    STALE_ALL,
};

/* After the image's number, the fields of image_facts. */
enum start_numbers {
    START_IMAGE,
    START_PID,
    START_PARENT_PID,
    START_STAMP,
    START_NS,
    START_FORK_STAMP,
    START_CUT_STAMP,
    START_CLOCK,
    START_FLAGS
};

enum slice_numbers {
    SLICE_IMAGE,
    SLICE_LANE,
    SLICE_SEQUENCE, /* of its chunk */
    SLICE_OFFSET,   /* in that chunk's records */
    SLICE_STAMP,    /* the chunk's base stamp */
    SLICE_KIND      /* lane_kind */
};

enum end_numbers {
    END_IMAGE,
    END_ENDING, /* image_ending */
    END_EXIT_STATUS,
    END_LOST,  /* the errno that stopped recording */
    END_FATE,  /* image_fate */
    END_SPAWNS /* programs that it started */
};
