/* Finds a thread that can call dlopen and the shim without a deadlock. Its stack must show that it
 * holds no lock of the loader, the allocator or libc, and must have room. A thread that is waiting
 * is preferred, and one whose wait has no timeout most, since a timeout starts again. */
#pragma once

#include "attach/target_code.h"
#include "attach/tracee.h"

#define SAFE_THREAD_TIMEOUT_NS UINT64_C(5000000000)

struct thread_search {
    struct target_code *code;
    uint64_t start_ns;
    size_t data_size; /* of the calls' arguments */
    bool loads;       /* it will call dlopen, so no other thread may be waiting inside that */
    bool loads_from_memory;
    bool checks_filters; /* those of every thread, since each will run the shim */
};

/* Returns with the thread stopped and prepared for calls, or with a refusal. */
int safe_thread_find(const struct thread_search *search, struct tracee *tracee,
                     struct error *error);
