/* The hooks for entry_points.h. All the arguments and results there fit in registers, so one body
 * serves them all. */
#include <limits.h>
#include <string.h>

#include "base/lookup.h"
#include "base/rebind.h"
#include "hooks/audit.h"
#include "hooks/entry_points.h"
#include "hooks/heap.h"
#include "hooks/startup.h"

#define ENUMERATE(library, name, ...) library##_##name,
enum {
    ENTRY_POINTS(ENUMERATE) ROW_COUNT
};

/* The texts are arrays and not pointers, which saves every process a relocation for each. */
#define DESCRIBE(library, name, behaviour, arguments, ...) \
    {library, behaviour, arguments, "" __VA_ARGS__, #name},
static const struct row {
    uint8_t library, behaviour;
    char arguments[6], substitute[20], name[36];
} rows[ROW_COUNT] = {ENTRY_POINTS(DESCRIBE)};

typedef uintptr_t extra_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

enum {
    WORDS = 6
};

static extra_function *originals[ROW_COUNT], *substitutes[ROW_COUNT];
static struct {
    uintptr_t start;                  /* 0 if the library is not loaded */
    usable_size_function *other_heap; /* null if its blocks come from the main allocator */
} libraries[LIBRARY_COUNT];

typedef bool block_callback(const void *heap, const void *area, void *block, size_t size,
                            void *lane);
static bool (*visit_heap)(uintptr_t heap, bool every_block, block_callback *visit, void *lane);

/* Records a range, since an aligned block starts later than the allocator's own block does. */
static bool record_destroyed(const void *heap, const void *area, void *block, size_t size,
                             void *lane)
{
    (void)heap;
    (void)area;
    if (block && schedule_counts && !libraries[IN_MIMALLOC].other_heap)
        schedule_freed(lane, schedule_size_of(block, size));
    if (block)
        lane_quiet_note(lane, &(struct note){NOTE_DESTROYED, .numbers = {(uintptr_t)block, size}});
    return true;
}

struct invocation {
    const struct row *row;
    extra_function *function;
    uintptr_t words[WORDS];
    void *block;
    size_t size, alignment;
    usable_size_function *other_heap;
};

static uintptr_t invoke(extra_function *function, const uintptr_t words[WORDS])
{
    return function(words[0], words[1], words[2], words[3], words[4], words[5]);
}

static void read_arguments(struct invocation *call)
{
    const char *letters = call->row->arguments;
    size_t count = 1;
    for (size_t i = 0; letters[i]; i++) {
        uintptr_t word = call->words[i];
        if (letters[i] == 'b')
            call->block = (void *)word;
        else if (letters[i] == 'p' && word && call->row->behaviour == RESIZES)
            call->block = *(void **)word;
        else if (letters[i] == 'a' || letters[i] == 'm')
            call->alignment = word;
        else if (letters[i] == 'n')
            count = word;
        else if (letters[i] != '-' && letters[i] != 'p' &&
                 __builtin_mul_overflow(count, word, &call->size))
            call->size = SIZE_MAX;
    }
}

static void pad_arguments(struct invocation *call)
{
    const char *letters = call->row->arguments;
    size_t padded = scan_padded_multiple(call->size, *letters == 'm' ? call->alignment : 1);
    for (size_t i = 0; letters[i] && padded != call->size; i++)
        if (letters[i] == 'n')
            call->words[i] = 1;
        else if (letters[i] == 's' || (letters[i] == 't' && padded <= SMALL_BYTES_MAX))
            call->words[i] = padded;
}

static void *block_of(const struct invocation *call, uintptr_t result)
{
    if (*call->row->arguments == 'p')
        return (int)result || !call->words[0] ? NULL : *(void **)call->words[0];
    if (call->row->behaviour == RESIZES_THERE)
        return result >= call->size ? call->block : NULL;
    return (void *)result;
}

static uintptr_t make(struct lane *lane, const struct invocation *call, uint64_t stack)
{
    enum behaviour behaviour = call->row->behaviour;
    uintptr_t result = invoke(call->function, call->words);
    void *block = block_of(call, result);
    if (!block)
        return result;
    size_t size = behaviour == MAKES_TEXT ? strlen(block) + 1
                  : behaviour == MAKES_UNSIZED
                      ? (call->other_heap ?: real.malloc_usable_size)(block)
                      : call->size;
    bool filled = behaviour >= MAKES_ZEROED && behaviour <= MAKES_UNSIZED;
    heap_record_new(lane, block, size, filled ? size : 0, stack, call->other_heap);
    return result;
}

static uintptr_t resize(struct lane *lane, const struct invocation *call, uint64_t stack)
{
    struct resizing resizing =
        heap_begin_resize(lane, call->block, call->size, stack, call->other_heap);
    uintptr_t result = invoke(call->function, call->words);
    heap_end_resize(lane, &resizing, block_of(call, result),
                    call->row->behaviour == RESIZES_FREES || !call->size);
    return result;
}

static uintptr_t record_call(struct lane *lane, const struct invocation *call,
                             const struct call *caller)
{
    enum behaviour behaviour = call->row->behaviour;
    if (behaviour < FREES)
        return (call->block ? resize : make)(lane, call, heap_stack(lane, caller));
    if (call->block)
        heap_record_free(lane, call->block, call->other_heap);
    if (behaviour == DESTROYS_HEAP && visit_heap && call->words[0])
        visit_heap(call->words[0], true, record_destroyed, lane);
    return invoke(call->function, call->words);
}

/* Whether an allocator that wraps another library is passing on a call that its own hook has seen.
 * While sampling, most such calls come from outside any hook, and look like the program's. */
static bool is_passed_on(const struct row *row, uintptr_t caller)
{
    return libraries[row->library].start != host.allocator.start &&
           (current_thread->state == THREAD_INSIDE || (sampler_cells && !host.allocator_is_libc) ||
            span_has(host.allocator_library, caller) || span_has(host.shim, caller));
}

static NOINLINE uintptr_t call_extra(size_t index, const uintptr_t words[WORDS],
                                     const struct call *caller)
{
    const struct row *row = &rows[index];
    struct invocation call = {row, originals[index],
                              .other_heap = libraries[row->library].other_heap};
    __builtin_memcpy(call.words, words, sizeof call.words);
    read_arguments(&call);
    if (row->behaviour == MAKES_OR_THROWS)
        return (uintptr_t)heap_new_or_throw(call.size, call.alignment, caller);

    bool may_throw = substitutes[index] && row->behaviour != FREES_SIZED;
    if (may_throw)
        call.function = substitutes[index];
    if (substitutes[index] && row->behaviour == FREES_SIZED && scan_pads() && !call.other_heap) {
        call.function = substitutes[index];
        call.words[1] = words[2];
    }
    struct lane *lane = is_passed_on(row, caller->pc) ? NULL : hook_enter(caller->pc);
    if (lane && !call.other_heap)
        pad_arguments(&call);
    else if (lane && row->library != IN_LIBC)
        audit_give_up();
    uintptr_t result = lane ? record_call(lane, &call, caller) : invoke(call.function, call.words);
    hook_leave_indirect(&lane);
    return may_throw && !result ? invoke(originals[index], words) : result;
}

/* Given no buffer, mimalloc has libc allocate one, which is recorded, and then frees it past the
 * hooks. So this passes it a buffer, and copies the result with mimalloc's strdup. */
static NOINLINE uintptr_t resolve_path(size_t index, const uintptr_t words[WORDS],
                                       const struct call *caller)
{
    char path[PATH_MAX];
    size_t last = strlen(rows[index].arguments);
    uintptr_t changed[WORDS] = {words[0], words[1], words[2]};
    changed[last] = words[last] ?: (uintptr_t)path;
    uintptr_t result = invoke(originals[index], changed);
    if (!result || words[last])
        return result;
    changed[last - 1] = result;
    return call_extra(index == IN_MIMALLOC_mi_realpath ? IN_MIMALLOC_mi_strdup
                                                       : IN_MIMALLOC_mi_heap_strdup,
                      changed, caller);
}

#define DEFINE(library, name, behaviour, ...) \
    static uintptr_t hook_##library##_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, \
                                             uintptr_t e, uintptr_t f) \
    { \
        return ((behaviour) == RESOLVES_PATH ? resolve_path : call_extra)( \
            library##_##name, (const uintptr_t[]){a, b, c, d, e, f}, &THIS_CALL()); \
    }
ENTRY_POINTS(DEFINE)

#define NAME_HOOK(library, name, ...) hook_##library##_##name,
static extra_function *const hooks[ROW_COUNT] = {ENTRY_POINTS(NAME_HOOK)};

/* A library is recognized by its counterpart of malloc_usable_size. */
static void find_library(enum library library, const char *usable_size, bool is_behind_allocator)
{
    struct definition found =
        library == IN_LIBC ? lookup_in(host.libc.start, usable_size) : lookup_next(usable_size);
    libraries[library].start = found.module.start;
    if (found.module.start != host.allocator.start && !is_behind_allocator)
        libraries[library].other_heap = found.address;
}

static struct rebinding wanted[ROW_COUNT];
static size_t wanted_count;

void extra_hooks_prepare(void)
{
    libraries[IN_ALLOCATOR].start = host.allocator_library.start;
    find_library(IN_LIBC, "malloc_usable_size", false);
    find_library(IN_MIMALLOC, "mi_usable_size", false);
    find_library(IN_TBB, "scalable_msize",
                 lookup_in(host.allocator.start, "__TBB_malloc_proxy").address);
    if (libraries[IN_MIMALLOC].start)
        visit_heap = lookup_in(libraries[IN_MIMALLOC].start, "mi_heap_visit_blocks").address;
    wanted_count = 0;
    for (size_t i = 0; i < ROW_COUNT; i++) {
        uintptr_t library = libraries[rows[i].library].start;
        if (library && *rows[i].substitute)
            substitutes[i] = lookup_in(library, rows[i].substitute).address;
        if (library)
            wanted[wanted_count++] = (struct rebinding){rows[i].name, hooks[i], library,
                                                        .original = (void **)&originals[i]};
    }
}

bool extra_hooks_bind(void)
{
    return rebind(wanted, wanted_count);
}

void extra_hooks_unbind(void)
{
    rebind_undo(wanted, wanted_count);
}

void extra_hooks_register(void)
{
    if (host.malloc_bypassed)
        return;
    extra_hooks_prepare();
    /* Padding is safe only if every sized free is hooked: the caller's size would not match. So an
     * attached process, which goes on without hooks, is never padded. */
    if (extra_hooks_bind() && !host.heap_is_glibcs && real.malloc_usable_size)
        scan_allow_padding(lookup_in(host.allocator.start, "nallocx").address
                               ?: lookup_in(host.allocator.start, "mi_good_size").address);
}
