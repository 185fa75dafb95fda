/* The records of a lane: one writer's stream of events. docs/trace-format.md is the specification.
 *
 * A record is a tag byte, the time since the lane's last stamp if the tag says so, and its fields.
 * Addresses and stacks are relative to the record before, and each chunk starts afresh. */
#pragma once

#include "format/note.h"

enum {
    FORMAT_VERSION = 1
};

enum record_kind {
    RECORD_ALLOC = 1,     /* address, size, slack, stack */
    RECORD_FREE,          /* address */
    RECORD_RESIZE_BEGIN,  /* address: realloc may give it up at any moment from now on */
    RECORD_RESIZED,       /* address, size, slack, stack: the old block is freed, and this is new */
    RECORD_RESIZE_FREED,  /* the old block is freed, and there is no new one */
    RECORD_RESIZE_FAILED, /* the old block stays */
    RECORD_NOTE,
};

enum record_tag {
    TAG_KIND = 0x07,
    TAG_STAMPED = 0x08,
    TAG_UNALIGNED = 0x10, /* the step in address is in bytes, not in units of 16 */
    TAG_NEW_STACK = 0x20, /* the stack is given; else it is the last one */
    TAG_RESERVED = 0xc0,
};

enum {
    ADDRESS_UNIT_BITS = 4,
    /* The largest size of a record without its note, and of the bytes of a note in a lane. */
    RECORD_MAX = 1 + 5 * VARINT_MAX,
    NOTE_BYTES_MAX = 8192,
};

/* Stacks are the nodes of a trie with these two roots. */
enum {
    STACK_EMPTY,
    STACK_TRUNCATED,
    STACK_FIRST
};

/* Each comment lists a note's numbers and, after the semicolon, its bytes. A key is a hash that is
 * equal in every process. Times are nanoseconds of CLOCK_MONOTONIC or the process's CPU clock. */
enum note_type {
    NOTE_CONTEXT = 1, /* tid, owner's key, 1 if new blocks are ignored: from here on in the lane */
    NOTE_CLOCK,       /* a stamp, the time then, the time of day then */
    NOTE_NAME,        /* key; the name of an owner or a sentinel */
    NOTE_MODULE,      /* key, module_flags, file size, mtime, build-id's size; build-id, path */
    NOTE_FRAME,       /* id, module's key, the module's own address of the call; if the module
                         has no file, the frame's names, as in ENTRY_SYMBOL */
    NOTE_STACK,       /* first id, its parent; frame ids, each a child of the one before */
    NOTE_COMMAND,     /* ; more of the NUL-terminated arguments */
    NOTE_PROBLEM,     /* ; a request that the shim could not follow, in words */
    NOTE_MODE,        /* mean bytes between samples or 0, 1 if blocks have no stacks */

    NOTE_THREAD_START = 10, /* tid */
    NOTE_THREAD_NAME,       /* tid; name */
    NOTE_THREAD_END,        /* tid; name */
    NOTE_FORK_BEGIN,        /* its stamp identifies the fork */
    NOTE_FORK_END,          /* the fork's stamp */
    NOTE_FORK_RESULT,       /* the fork's stamp, the child's pid or 0 for a failure */
    NOTE_SPAWN,        /* the child's pid or 0 if unknown, 1 if it is denied the shim; program */
    NOTE_SPAWN_FAILED, /* the pid that will run no program after all */
    NOTE_EXEC,         /* 0, 1 if it is denied the shim; program */
    NOTE_UNSEEN_CHILD, /* the process has waited for a child that no hook saw start */

    NOTE_PHASE_BEGIN = 20, /* time, CPU time, RSS; name */
    NOTE_PHASE_END,        /* time, CPU time, RSS */
    NOTE_USAGE,     /* time, CPU time, RSS, peak RSS, the shim's own bytes, its stack table's */
    NOTE_RSS,       /* time, 0, RSS */
    NOTE_RETAG,     /* address, owner's key */
    NOTE_COUNTER,   /* zigzag value; name */
    NOTE_LABEL,     /* the key's size; key, value */
    NOTE_ROOT,      /* address or 0; name */
    NOTE_SENTINEL,  /* index, its name's key */
    NOTE_LAST_SEEN, /* time, CPU time, RSS, 1 if the OOM killer then struck: `record`'s last reading
                       of an image that took none itself */

    NOTE_MAP = 30,    /* address, size, stack, 1 if it is the allocator's */
    NOTE_UNMAP,       /* address, size; or 0 for the file mapping that starts there */
    NOTE_REMAP_BEGIN, /* address, size: mremap may give it up at any moment from now on */
    NOTE_REMAP_END,   /* address, size: where it is now, or 0 after a failure */
    NOTE_POOL_ALLOC,  /* address, size, stack */
    NOTE_POOL_FREE,   /* address */
    NOTE_DESTROYED,   /* address, size: the block that starts in there is freed, with its heap */
    NOTE_MAP_FILE,    /* address, size, stack: of a file, a memfd or System V shared memory */

    NOTE_SCAN_ON = 40,
    NOTE_CHECKPOINT_BEGIN,  /* 1 if it is the one at exit, checkpoint_cause; name */
    NOTE_CHECKPOINT_THREAD, /* tid, 1 if it was stopped; name */
    NOTE_REGISTERS,         /* tid; values */
    NOTE_RANGE,    /* address, size, range_kind, tid or module's key, thread pointer or load bias,
                      1 if a file's */
    NOTE_UNREAD,   /* address, size, unread_kind */
    NOTE_HITS,     /* ; pairs of a sentinel's index and a zigzag step in address */
    NOTE_POINTERS, /* ; pairs of a step in words and a zigzag step in target */
    NOTE_CHECKPOINT_END, /* the pause, errno if memory could not be listed or read at all, 1 if some
                            dead stack could not be told from live */
    NOTE_GLOBALS_WANTED, /* module's key: a checkpoint covers its variables */
    NOTE_UNALIGNED_POINTERS, /* ; as NOTE_POINTERS, with steps in bytes */
    NOTE_KERNEL_POINTERS,    /* kernel_holder; values */
    NOTE_ERASED,             /* a sentinel's index, the first address, how many hits were zeroed */
    NOTE_EMPTY_ARRAY,        /* address: the block may hold only the count of an empty C++ array */
    NOTE_WANTED,        /* module's key, wanted_kind, for a vtable where its class's name is; zigzag
                           steps in the module's own address */
    NOTE_THREAD_LOCALS, /* module's key, zigzag offset from a thread's pointer, size */
    NOTE_THREAD_FRAME,  /* frame_numbers; for each register with a pointer, twice its number and the
                           pointer, or one more and a zigzag step from sp to where it is saved */
    NOTE_VTABLE,        /* a number for this checkpoint, module's key, the module's own address */
    NOTE_VTABLE_POINTERS, /* ; pairs of a step in words and a vtable's number */
    NOTE_RESIDENT, /* address, size, resident_kind, resident bytes, page size; for anonymous memory,
                      pairs of how many pages are not resident and how many then are */

    NOTE_AUDIT = 60, /* bytes in use by the allocator's count, how far that may be off, the size of
                        a block's header, page faults of the child that asked */
    NOTE_NAMESPACE,  /* the program has made a new loader namespace, as dlmopen does */
    NOTE_SIZE_CLASSES, /* ; the sizes that the allocator would not round up, were they not padded */
    NOTE_JOINABLE,     /* the lane's thread's handle, the stack that created it, its stack's size */
    NOTE_JOINED,       /* the handle of a thread that has been joined or detached */

    NOTE_CASE = 70,  /* the innermost phase is a case of a test suite; with 1, the innermost case is
                        skipped */
    NOTE_LOOP_BEGIN, /* a benchmark's loop starts, in the innermost phase */
    NOTE_LOOP_END,
    NOTE_ITERATIONS, /* how many times the last loop, or else the whole phase, repeated its work */
    NOTE_MEANT_TO_DIE, /* the process may crash or fail by design */
    NOTE_OWNER_RULE,   /* ; NAME=PATTERN, "module" or "folder" */
    NOTE_IGNORE,       /* an address: the block that it is in is no leak */
    NOTE_ROOT_REGION,  /* address, size, 1 if the region is withdrawn */
    NOTE_SUPPRESSIONS, /* 1 if the program turns leak checks off; more of its own suppressions */
    NOTE_CASE_END,     /* as NOTE_PHASE_END, for the innermost case and any phase in it */

    /* These are in checkpoints. Names and types are numbered from 1 in each. */
    NOTE_PYTHON_NAME = 80, /* its number; name */
    NOTE_PYTHON_TYPE,      /* python_type_numbers */
    NOTE_PYTHON_VARIABLES, /* python_scope, the number of its name; pairs of a name's number and a
                              zigzag step in words to the variable */
    NOTE_PYTHON_OBJECTS,   /* ; for each, a zigzag step in words to where its block would start, its
                              type's number, and then such pairs for its attributes, up to a 0 */

    NOTE_SCRIPT_END, /* a Python script has ended, and its globals are not yet freed */
};

enum python_type_numbers {
    PYTHON_TYPE_NUMBER,
    PYTHON_TYPE_NAME,
    PYTHON_TYPE_BASE,   /* the name of its outermost base class but `object`, or its own */
    PYTHON_TYPE_PREFIX, /* how many bytes an instance's block has before the object */
};

/* The last two belong to the last object before the note. */
enum python_scope {
    SCOPE_MODULE,
    SCOPE_RUNNING,   /* a function's frame */
    SCOPE_SUSPENDED, /* a generator's or a coroutine's */
    SCOPE_CLASS,
};

enum resident_kind {
    RESIDENT_ANONYMOUS,
    RESIDENT_FILE,
    RESIDENT_STATIC, /* the writable part of a module's file */
    RESIDENT_SHARED, /* shared memory */
    RESIDENT_SHIM,   /* the shim's own file, and the spool */
};

/* What a checkpoint has found at an address of a module. */
enum wanted_kind {
    WANTED_GLOBAL,       /* a pointer in its static data */
    WANTED_THREAD_LOCAL, /* a pointer at this offset in its thread-local data */
    WANTED_FRAME,        /* a stopped thread's frame */
    WANTED_VTABLE,       /* what looks like a vtable's address point */
};

enum frame_numbers {
    FRAME_TID,
    FRAME_MODULE,
    FRAME_ADDRESS,
    FRAME_SP,
    FRAME_SIZE,     /* from sp up to the CFA */
    FRAME_BP,       /* one more than the frame pointer's distance from sp, or 0 if it is not one */
    FRAME_RED_ZONE, /* how many bytes below sp it may be using */
};

enum checkpoint_cause {
    CAUSE_ORDINARY,
    CAUSE_ABRUPT_EXIT, /* _exit, quick_exit or daemon, which run no destructor */
    CAUSE_FORK,        /* it shows what a child can reach without its parent's other threads */
    CAUSE_OPTION,      /* a recording option, such as --checkpoint-on-growth */
    CAUSE_LEAK_CHECK,  /* the program wants its leaks judged here, and not at exit */
};

enum unread_kind {
    UNREAD_UNWRITTEN, /* the program has put nothing there */
    UNREAD_SEALED,    /* the program has, or may have, put data there */
    UNREAD_ON_DISK,   /* part of a shared file that is not in memory */
};

enum kernel_holder {
    KERNEL_EPOLL,
    KERNEL_TIMER
};

enum module_flags {
    MODULE_LOADER = 1,
    MODULE_LIBC = 2,
    MODULE_ALLOCATOR = 4,   /* unless it is libc */
    MODULE_INTERPRETER = 8, /* a Python interpreter whose frames are read */
    /* These two have no file. The shim names their frames, whose addresses are only hashes. */
    MODULE_PYTHON = 16,
    MODULE_JIT = 32,
    MODULE_WITHOUT_FILE = MODULE_PYTHON | MODULE_JIT
};

/* The function of the frame in MODULE_JIT that stands for all code that no perf map lists. */
#define UNLISTED_CODE "(generated code)"

enum range_kind {
    RANGE_UNKNOWN,   /* anything else; a NOTE_MAP may show who mapped it */
    RANGE_ALLOCATOR, /* its heaps, variables and thread-local data */
    RANGE_STATIC,
    RANGE_THREAD_LOCAL,
    RANGE_STACK,
    RANGE_DEAD_STACK,
    RANGE_SHIM, /* its own memory and frames, which are not read */
};

/* What a lane's next record is relative to. */
struct record_state {
    uint64_t stamp, address, stack;
};

struct record {
    enum record_kind kind;
    uint64_t address, size, stack;
    uint64_t slack; /* the usable size less `size` */
};

static inline uint8_t *record_put_address(uint8_t *out, uint8_t *tag, struct record_state *state,
                                          uint64_t address)
{
    int64_t step = (int64_t)(address - state->address);
    bool unaligned = step & ((1 << ADDRESS_UNIT_BITS) - 1);
    state->address = address;
    *tag |= unaligned ? TAG_UNALIGNED : 0;
    return varint_put(out, zigzag(unaligned ? step : step >> ADDRESS_UNIT_BITS));
}

/* Writes a record; for a RECORD_NOTE, only what precedes the note. A stamp of 0 is left out. */
static inline __attribute__((always_inline)) uint8_t *
record_put(uint8_t *start, struct record_state *state, uint64_t stamp, struct record record)
{
    uint8_t tag = record.kind, *out = start + 1;
    if (stamp) {
        uint64_t step = stamp > state->stamp ? stamp - state->stamp : 0;
        tag |= TAG_STAMPED;
        out = varint_put(out, step);
        state->stamp += step;
    }
    if (record.kind <= RECORD_RESIZED)
        out = record_put_address(out, &tag, state, record.address);
    if (record.kind == RECORD_ALLOC || record.kind == RECORD_RESIZED) {
        bool new_stack = record.stack != state->stack;
        out = varint_put_short(varint_put_short(out, record.size), record.slack);
        uint8_t *after_stack = varint_put_short(out, record.stack);
        out = new_stack ? after_stack : out;
        tag |= new_stack ? TAG_NEW_STACK : 0;
        state->stack = record.stack;
    }
    *start = tag;
    return out;
}

/* The stamp of the record at `in`, without consuming it. */
static inline uint64_t record_peek_stamp(const uint8_t *in, const struct record_state *state)
{
    return *in++ & TAG_STAMPED ? state->stamp + varint_get(&in) : state->stamp;
}

/* Reads a record, and for a RECORD_NOTE its note. False if the bytes are not a valid record. */
static inline __attribute__((always_inline)) bool
record_get(const uint8_t **cursor, const uint8_t *end, struct record_state *state,
           struct record *record, struct note *note)
{
    const uint8_t *in = *cursor;
    uint8_t tag = *in++;
    record->kind = tag & TAG_KIND;
    if (!record->kind || tag & TAG_RESERVED)
        return false;
    if (tag & TAG_STAMPED)
        state->stamp += varint_get(&in);
    if (record->kind <= RECORD_RESIZED) {
        uint64_t step = unzigzag(varint_get(&in));
        record->address = state->address += step << (tag & TAG_UNALIGNED ? 0 : ADDRESS_UNIT_BITS);
    }
    if (record->kind == RECORD_ALLOC || record->kind == RECORD_RESIZED) {
        record->size = varint_get(&in);
        record->slack = varint_get(&in);
        if (tag & TAG_NEW_STACK)
            state->stack = varint_get(&in);
        record->stack = state->stack;
    }
    *cursor = in;
    return record->kind == RECORD_NOTE ? note_get(cursor, end, note) : in <= end;
}
