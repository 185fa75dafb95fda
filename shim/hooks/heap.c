/* malloc and its family. Each returns the real allocator's pointer and leaves its errno. */
#include "hooks/heap.h"

#include "base/glibc.h"
#include "hooks/startup.h"
#include "writer/stacks.h"

/* Only for the trace, never for a write. malloc_usable_size would miss the processor's cache. */
static ALWAYS_INLINE size_t quick_usable_size(void *block, size_t size)
{
    size_t usable = likely(host.allocator_is_libc) ? glibc_checked_usable_size(block) : 0;
    if (likely(usable))
        return usable;
    usable = real_usable_size(block, size);
    if (host.allocator_is_libc)
        glibc_check_usable_size(block, usable);
    return usable;
}

/* While scanning, all but the first `kept` bytes are zeroed. */
static ALWAYS_INLINE void record_block(struct lane *lane, enum record_kind kind, char *block,
                                       size_t size, size_t kept, uint64_t key,
                                       usable_size_function *other_heap)
{
    bool zeroes = atomic_load_explicit(&scanning, memory_order_relaxed);
    size_t usable = unlikely(other_heap) ? other_heap(block)
                    : unlikely(zeroes)   ? real_usable_size(block, size)
                                         : quick_usable_size(block, size);
    if (unlikely(zeroes) && kept < usable)
        scan_zero(lane, block + kept, usable - kept);
    if (unlikely(zeroes) && schedule_counts && !other_heap)
        schedule_allocated(lane, block, size, usable);
    uint32_t stack = stack_number(lane, key);
    lane_record(lane, (struct record){kind, (uintptr_t)block, size, stack, usable - size});
}

static ALWAYS_INLINE bool is_recorded(const void *block, size_t size)
{
    return likely(!sampler_cells) ? likely(block) : sampler_takes(block, size);
}

NOINLINE uint64_t heap_walk(struct lane *lane, const struct call *call)
{
    return stack_key(lane, call);
}

static NOINLINE void *record_and_leave(struct lane *lane, void *block, size_t size, uint64_t stack)
{
    if (is_recorded(block, size))
        record_block(lane, RECORD_ALLOC, block, size, 0, stack, NULL);
    hook_leave(lane);
    return block;
}

/* It handles the usual case itself, which needs no call. */
NOINLINE void *heap_allocated(struct lane *lane, void *block, size_t size, uint64_t stack)
{
    if (unlikely(!block || stack % 2 || lane->borrowed || !host.allocator_is_libc ||
                 sampler_cells || atomic_load_explicit(&scanning, memory_order_relaxed)))
        return record_and_leave(lane, block, size, stack);
    size_t usable = glibc_checked_usable_size(block);
    if (unlikely(!usable ||
                 !lane_try_record(lane, (struct record){RECORD_ALLOC, (uintptr_t)block, size,
                                                        stack / 2, usable - size})))
        return record_and_leave(lane, block, size, stack);
    hook_leave_own(lane);
    return block;
}

NOINLINE void heap_record_new(struct lane *lane, void *block, size_t size, size_t kept,
                              uint64_t stack, usable_size_function *other_heap)
{
    if (is_recorded(block, size))
        record_block(lane, RECORD_ALLOC, block, size, kept, stack, other_heap);
}

NOINLINE void heap_record_and_free(void *block, uintptr_t caller)
{
    /* The allocator will read the block's header, so load it while the free is being recorded. */
    __builtin_prefetch((char *)block - sizeof(size_t));
    struct lane *lane = hook_enter(caller);
    int *error = likely(lane) ? lane->thread->errno_location : &errno, saved = *error;
    if (likely(lane)) {
        if (unlikely(span_has(host.loader, caller)))
            modules_notice_free(block);
        heap_record_free(lane, block, NULL);
    }
    real.free(block);
    *error = saved;
    if (likely(lane))
        hook_leave(lane);
}

EXPORT void *malloc(size_t size)
{
    return HEAP_ALLOCATE(size, real.malloc(scan_padded(size)));
}

EXPORT void free(void *block)
{
    heap_free(block, (uintptr_t)__builtin_return_address(0));
}

EXPORT void *calloc(size_t count, size_t size)
{
    if (sampler_passes_over(count * size))
        return real.calloc(count, size);
    const struct call call = THIS_CALL();
    struct lane *lane = hook_enter(call.pc);
    uint64_t stack = likely(lane) ? heap_stack(lane, &call) : 0;
    size_t total;
    bool padded = unlikely(scan_pads()) && !__builtin_mul_overflow(count, size, &total);
    void *block = padded ? real.calloc(1, scan_padded(total)) : real.calloc(count, size);
    if (likely(lane))
        heap_record_new(lane, block, count * size, count * size, stack, NULL);
    hook_leave_indirect(&lane);
    return block;
}

struct resizing heap_begin_resize(struct lane *lane, void *old, size_t size, uint64_t stack,
                                  usable_size_function *other_heap)
{
    size_t old_usable = !scanning    ? SIZE_MAX
                        : other_heap ? other_heap(old)
                                     : real_usable_size(old, 0);
    struct resizing resizing = {old,   old_usable, size,
                                stack, other_heap, .recorded = !sampler_cells || sampler_drop(old)};
    if (schedule_counts && !other_heap)
        resizing.counted_size = schedule_size_of(old, old_usable);
    if (resizing.recorded)
        lane_record(lane, (struct record){RECORD_RESIZE_BEGIN, .address = (uintptr_t)old});
    return resizing;
}

void heap_end_resize(struct lane *lane, const struct resizing *resizing, void *block, bool freed)
{
    size_t size = resizing->size, old_usable = resizing->old_usable;
    if (!block && !freed && sampler_cells && resizing->recorded)
        sampler_keep(resizing->old);
    if (resizing->counted_size && (block || freed))
        schedule_freed(lane, resizing->counted_size);
    if (is_recorded(block, size)) {
        /* A move copies only what fits. If the allocator gives no sizes, nothing is zeroed. */
        size_t kept =
            !old_usable || (block != resizing->old && size < old_usable) ? size : old_usable;
        record_block(lane, resizing->recorded ? RECORD_RESIZED : RECORD_ALLOC, block, size, kept,
                     resizing->stack, resizing->other_heap);
    } else if (resizing->recorded) {
        lane_record(lane, (struct record){.kind = block || freed ? RECORD_RESIZE_FREED
                                                                 : RECORD_RESIZE_FAILED});
    }
}

static void *resize(void *old, size_t size, const struct call *call)
{
    struct lane *lane =
        sampler_lacks(old) && sampler_passes_over(size) ? NULL : hook_enter(call->pc);
    if (unlikely(!lane))
        return real.realloc(old, size);
    uint64_t stack = heap_stack(lane, call);
    if (!old)
        return heap_allocated(lane, real.realloc(NULL, scan_padded(size)), size, stack);

    struct resizing resizing = heap_begin_resize(lane, old, size, stack, NULL);
    void *block = real.realloc(old, scan_padded(size));
    heap_end_resize(lane, &resizing, block, !size);
    hook_leave(lane);
    return block;
}

EXPORT void *realloc(void *block, size_t size)
{
    return resize(block, size, &THIS_CALL());
}

/* libc's version would call realloc, and add a frame to every stack. */
EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
    size_t each = size;
    if (__builtin_mul_overflow(count, each, &size)) {
        /* Let the allocator's own version fail, since it may set another errno. */
        errno = ENOMEM;
        return REAL(reallocarray) ? real.reallocarray(block, count, each) : NULL;
    }
    void *resized = resize(block, size, &THIS_CALL());
    /* mimalloc's reallocarray sets errno, though its realloc does not. */
    if (!resized && size && real.reallocarray)
        errno = ENOMEM;
    return resized;
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    return HEAP_ALLOCATE(size, real.memalign(alignment, scan_padded(size)));
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return HEAP_ALLOCATE(size,
                         real.aligned_alloc(alignment, scan_padded_multiple(size, alignment)));
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    int error;
    HEAP_ALLOCATE(
        size, (error = real.posix_memalign(block, alignment, scan_padded(size))) ? NULL : *block);
    return error;
}

EXPORT void *valloc(size_t size)
{
    size_t padded = scan_padded(size);
    return HEAP_ALLOCATE(size,
                         real.valloc ? real.valloc(padded) : real.memalign(page_bytes(), padded));
}

static void *whole_pages(size_t size)
{
    if (real.pvalloc)
        return real.pvalloc(size);
    if (page_up(size) >= size)
        return real.memalign(page_bytes(), page_up(size));
    errno = ENOMEM;
    return NULL;
}

EXPORT void *pvalloc(size_t size)
{
    return HEAP_ALLOCATE(size, whole_pages(scan_padded(size)));
}

static void *stand_in_for_malloc(size_t size)
{
    (void)size;
    return NULL;
}

/* Detects valgrind, which changes no symbol but diverts every call to a function named malloc. */
void heap_hooks_prepare(void)
{
    void *(*volatile hook)(size_t) = malloc, *(*allocate)(size_t) = real.malloc;
    void (*volatile release)(void *) = free;
    real.malloc = stand_in_for_malloc;
    void *block = hook(1);
    real.malloc = allocate;
    host.malloc_bypassed |= block != NULL;
    release(block);
}
