/* Hooks mappings and the program break. As with blocks, released memory is recorded
 * before the real call, and new memory after it. glibc's own allocator calls none of these. */
#include <stdarg.h>

#include "hooks/audit.h"
#include "hooks/entry.h"
#include "hooks/real.h"
#include "scan/read_only.h"
#include "unwind/cursor.h"
#include "writer/jit_frames.h"
#include "writer/stacks.h"

static struct span span_at(const void *address, size_t size)
{
    return (struct span){(uintptr_t)address, (uintptr_t)address + size};
}

/* A return address in the shim means a tail call from the allocator. The allocator may also map
 * memory through another library. */
static bool is_allocators(const struct lane *lane, const struct call *call)
{
    return span_has(host.shim, call->pc) || span_has(host.allocator_library, call->pc) ||
           (lane->borrowed && cursor_serves_other_hook());
}

static void note_map(struct lane *lane, uintptr_t address, size_t size, const struct call *call)
{
    bool allocators = is_allocators(lane, call);
    uint32_t stack = allocators ? STACK_EMPTY : stack_of(lane, call);
    NOTE(lane, NOTE_MAP, .numbers = {address, size, stack, allocators});
}

static void note_file_map(struct lane *lane, uintptr_t address, size_t size, bool replaces,
                          const struct call *call)
{
    if (replaces)
        NOTE(lane, NOTE_UNMAP, .numbers = {address, size});
    if (!is_allocators(lane, call))
        NOTE(lane, NOTE_MAP_FILE, .numbers = {address, size, stack_of(lane, call)});
}

static void *map(void *hint, size_t size, int protection, int flags, int fd, off_t offset,
                 const struct call *call)
{
    struct lane *lane = hook_enter(0);
    void *address = real.mmap(hint, size, protection, flags, fd, offset);
    if (lane && address != MAP_FAILED) {
        read_only_forget(span_at(address, size));
        /* MAP_FIXED is left out: the program may be remapping its own data as read-only. */
        if ((flags & (MAP_SHARED | MAP_FIXED)) == MAP_SHARED && !(protection & PROT_WRITE))
            read_only_add(span_at(address, size));
        if (flags & MAP_ANONYMOUS)
            note_map(lane, (uintptr_t)address, page_up(size), call);
        else
            note_file_map(lane, (uintptr_t)address, page_up(size), flags & MAP_FIXED, call);
    }
    hook_leave_indirect(&lane);
    return address;
}

EXPORT void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
    return map(hint, size, protection, flags, fd, offset, &THIS_CALL());
}

EXPORT void *mmap64(void *hint, size_t size, int protection, int flags, int fd, off64_t offset)
    __attribute__((alias("mmap")));

EXPORT int munmap(void *address, size_t size)
{
    /* The kernel rejects these arguments. In practice nothing else makes munmap fail. */
    uintptr_t start = (uintptr_t)address;
    bool valid = start % page_bytes() == 0 && size && (start | size | (start + size)) >> 56 == 0;
    struct lane *lane = hook_enter(0);
    if (lane && valid) {
        NOTE(lane, NOTE_UNMAP, .numbers = {start, page_up(size)});
        read_only_forget(span_at(address, size));
        jit_frames_notice_unmap(span_at(address, size));
    }
    int result = real.munmap(address, size);
    hook_leave_indirect(&lane);
    return result;
}

EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : NULL;
    va_end(arguments);

    struct lane *lane = hook_enter(0);
    size_t given_up = flags & MREMAP_DONTUNMAP ? 0 : page_up(old_size);
    if (lane)
        NOTE(lane, NOTE_REMAP_BEGIN, .numbers = {(uintptr_t)old, given_up});
    bool read_only = read_only_overlaps(span_at(old, 1));
    read_only_forget(span_at(old, given_up));
    void *address = real.mremap(old, old_size, size, flags, wanted);
    if (lane && address == MAP_FAILED) {
        NOTE(lane, .type = NOTE_REMAP_END);
    } else if (lane) {
        NOTE(lane, NOTE_REMAP_END, .numbers = {(uintptr_t)address, page_up(size)});
        read_only_forget(span_at(address, size));
        if (read_only)
            read_only_add(span_at(address, size));
    }
    hook_leave_indirect(&lane);
    return address;
}

EXPORT void *shmat(int id, const void *wanted, int flags)
{
    struct lane *lane = hook_enter(0);
    void *address = real.shmat(id, wanted, flags);
    struct shmid_ds segment = {0};
    if (lane && address != MAP_FAILED && SYS(SYS_shmctl, id, IPC_STAT, &segment) == 0)
        note_file_map(lane, (uintptr_t)address, page_up(segment.shm_segsz), flags & SHM_REMAP,
                      &THIS_CALL());
    hook_leave_indirect(&lane);
    return address;
}

EXPORT int shmdt(const void *address)
{
    WITH_LANE (lane)
        NOTE(lane, NOTE_UNMAP, .numbers = {(uintptr_t)address});
    return real.shmdt(address);
}

static void note_break(struct lane *lane, uintptr_t before, uintptr_t after,
                       const struct call *call)
{
    if (after > before && host.allocator_is_libc)
        audit_allow(after - before);
    if (after > before)
        note_map(lane, before, after - before, call);
    else if (after < before)
        NOTE(lane, NOTE_UNMAP, .numbers = {after, before - after});
}

EXPORT void *sbrk(intptr_t increment)
{
    struct lane *lane = hook_enter(0);
    void *before = real.sbrk(increment);
    if (lane && (intptr_t)before != -1)
        note_break(lane, (uintptr_t)before, (uintptr_t)before + increment, &THIS_CALL());
    hook_leave_indirect(&lane);
    return before;
}

EXPORT int brk(void *end)
{
    struct lane *lane = hook_enter(0);
    uintptr_t before = (uintptr_t)real.sbrk(0);
    int result = real.brk(end);
    if (lane && result == 0)
        note_break(lane, before, (uintptr_t)real.sbrk(0), &THIS_CALL());
    hook_leave_indirect(&lane);
    return result;
}
