/* How `attach` calls the shim in a running process: it puts a request on a thread's stack, and
 * makes the thread call the shim's ELF entry point with its address. */
#pragma once

#include <stdint.h>

enum attach_action {
    ATTACH_START,
    ATTACH_STOP
};

enum attach_result {
    ATTACH_UNANSWERED,
    ATTACH_DONE,
    ATTACH_IN_HOOK,     /* this thread will not do just now */
    ATTACH_PRELOADED,   /* the process was started with the shim */
    ATTACH_TAKEN,       /* another `attach` is tracing it */
    ATTACH_OWN_MALLOC,  /* its allocator is linked in, so that calls to it cannot be redirected */
    ATTACH_CHECKED_NEW, /* its allocator may mind a block from new being given to free */
    ATTACH_STUCK,       /* a thread does not leave a hook */
    ATTACH_READ_ONLY,   /* the kernel did not let the shim change a module's tables */
    ATTACH_NO_SPOOL,    /* `error` says why */
};

enum {
    ATTACH_TEXT_BYTES = 16 << 10
};

struct attach_request {
    uint32_t action;
    uint32_t result;
    int32_t error;
    uint32_t text_size; /* up to ATTACH_TEXT_BYTES */
    /* The shim's variables as NAME=VALUE, then an empty string, then the process's arguments and
     * another empty string. */
    char text[];
};
