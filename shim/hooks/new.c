/* C++'s operator new and delete, in all twenty forms. They go straight to the allocator's malloc
 * and free: the C++ runtime's own would round the size, and mimalloc's and jemalloc's call no hook.
 * But if the program has replaced some of the forms, the others must end up in the program's, as
 * the runtime's would, so then every form is passed on. */
#include "base/lookup.h"
#include "hooks/heap.h"
#include "hooks/startup.h"

#define GET_NEW_HANDLER "_ZSt15get_new_handlerv"

/* The name, the parameters after the first, the arguments for them, and the alignment or 0. */
#define THROWING_FORMS(X) \
    X(_Znwm, (), (), 0) \
    X(_Znam, (), (), 0) \
    X(_ZnwmSt11align_val_t, (, size_t alignment), (, alignment), alignment) \
    X(_ZnamSt11align_val_t, (, size_t alignment), (, alignment), alignment)

#define NOTHROW_FORMS(X) \
    X(_ZnwmRKSt9nothrow_t, (, const void *tag), (, tag), 0) \
    X(_ZnamRKSt9nothrow_t, (, const void *tag), (, tag), 0) \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, (, size_t alignment, const void *tag), \
      (, alignment, tag), alignment) \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, (, size_t alignment, const void *tag), \
      (, alignment, tag), alignment)

#define DELETE_FORMS_OF(X, name) \
    X(name, (), (), 0) \
    X(name##m, (, size_t size), (, size), 0) \
    X(name##RKSt9nothrow_t, (, const void *tag), (, tag), 0) \
    X(name##St11align_val_t, (, size_t alignment), (, alignment), 0) \
    X(name##mSt11align_val_t, (, size_t size, size_t alignment), (, size, alignment), 0) \
    X(name##St11align_val_tRKSt9nothrow_t, (, size_t alignment, const void *tag), \
      (, alignment, tag), 0)

#define DELETE_FORMS(X) DELETE_FORMS_OF(X, _ZdlPv) DELETE_FORMS_OF(X, _ZdaPv)
#define ALL_FORMS(X) THROWING_FORMS(X) NOTHROW_FORMS(X) DELETE_FORMS(X)
#define UNWRAP(...) __VA_ARGS__

#define ENUMERATE(name, ...) FORM##name,
enum {
    ALL_FORMS(ENUMERATE) FORM_COUNT
};

#define SPELL(name, ...) #name,
static const char *const form_names[FORM_COUNT] = {ALL_FORMS(SPELL)};

/* For each form, the function that it is passed on to, or null. */
static void *passed_on[FORM_COUNT];

/* In an attached process, the function that each form's hook has taken the place of. */
static void *redirected[FORM_COUNT];

/* Looked up each time, since a plugin may load the C++ runtime long after start-up. */
static void *from_runtime(const char *name)
{
    uintptr_t runtime = (uintptr_t)lookup_next(GET_NEW_HANDLER).address;
    return runtime ? lookup_in(runtime, name).address : NULL;
}

void new_hooks_prepare(void)
{
    struct span runtime = lookup_next(GET_NEW_HANDLER).module;
    bool replaced = false;
    for (size_t form = 0; form < FORM_COUNT; form++) {
        void *next = lookup_next(form_names[form]).address;
        passed_on[form] = span_has(host.allocator, (uintptr_t)next) ? NULL : next;
        replaced |= lookup_first(form_names[form]).module.start != host.shim.start ||
                    (passed_on[form] && !span_has(runtime, (uintptr_t)next));
    }
    /* Skip the allocator's forms: they would bypass the program's, and free its blocks. */
    for (size_t form = 0; form < FORM_COUNT; form++)
        passed_on[form] = replaced ? passed_on[form] ?: from_runtime(form_names[form]) : NULL;
}

/* If the program has replaced any form, all are left alone: the malloc that they call is hooked. */
size_t new_hooks_list(struct rebinding rows[NEW_FORMS])
{
    _Static_assert((int)FORM_COUNT == NEW_FORMS, "a row for each form");
    struct span runtime = lookup_next(GET_NEW_HANDLER).module;
    size_t count = 0;
    for (size_t form = 0; form < FORM_COUNT; form++) {
        uintptr_t library = lookup_next(form_names[form]).module.start;
        if (library && library != runtime.start && library != host.allocator.start)
            return 0;
        if (library)
            rows[count++] = (struct rebinding){form_names[form],
                                               lookup_in(host.shim.start, form_names[form]).address,
                                               library, &redirected[form], .interposes = true};
    }
    return count;
}

static ALWAYS_INLINE void *try_new(size_t size, size_t alignment, const struct call *call)
{
    size_t some = size ? scan_padded(size) : 1;
    return HEAP_ALLOCATE_FOR(call, size,
                             alignment ? real.memalign(alignment, some) : real.malloc(some));
}

/* Runs outside any hook, so that the new-handler's calls are recorded and it can throw. */
static COLD void *retry_or_throw(size_t size, size_t alignment, const struct call *call)
{
    typedef void handler(void);
    handler *(*get_handler)(void) = from_runtime(GET_NEW_HANDLER);
    for (handler *on_failure; get_handler && (on_failure = get_handler());) {
        on_failure();
        void *block = try_new(size, alignment, call);
        if (block)
            return block;
    }
    /* LLVM's runtime has this function in a different library from get_new_handler. */
    handler *throw_bad_alloc = lookup_next("_ZSt17__throw_bad_allocv").address;
    if (throw_bad_alloc)
        throw_bad_alloc();
    abort();
}

void *heap_new_or_throw(size_t size, size_t alignment, const struct call *call)
{
    return try_new(size, alignment, call) ?: retry_or_throw(size, alignment, call);
}

static COLD void note_empty_array(const void *block)
{
    WITH_LANE (lane)
        lane_quiet_note(lane, &(struct note){NOTE_EMPTY_ARRAY, .numbers = {(uintptr_t)block}});
}

/* new[] stores the count first, padded to the alignment, and returns the address after it. For an
 * empty array that is the block's end. The analyzer handles an 8-byte count without a note. */
static ALWAYS_INLINE void *notice_array(const char *form, void *block, size_t size,
                                        size_t alignment)
{
    if (form[3] == 'a' && unlikely(size == (alignment ?: _Alignof(max_align_t))) && scanning &&
        block)
        note_empty_array(block);
    return block;
}

#define DEFINE_THROWING(name, parameters, arguments, alignment) \
    EXPORT void *name(size_t size UNWRAP parameters); \
    void *name(size_t size UNWRAP parameters) \
    { \
        if (unlikely(passed_on[FORM##name])) \
            return ((__typeof__(name) *)passed_on[FORM##name])(size UNWRAP arguments); \
        const struct call call = THIS_CALL(); \
        void *block = try_new(size, alignment, &call); \
        block = likely(block) ? block : retry_or_throw(size, alignment, &call); \
        return notice_array(#name, block, size, alignment); \
    }

/* A new-handler may throw, and C cannot catch. So after a failure the runtime's nothrow form is
 * called, which calls the throwing form inside a try block. */
#define DEFINE_NOTHROW(name, parameters, arguments, alignment) \
    EXPORT void *name(size_t size UNWRAP parameters); \
    void *name(size_t size UNWRAP parameters) \
    { \
        __typeof__(name) *next = passed_on[FORM##name]; \
        void *block = next ? NULL : try_new(size, alignment, &THIS_CALL()); \
        if (!block && !next) \
            next = redirected[FORM##name] ?: from_runtime(#name); \
        return next ? next(size UNWRAP arguments) : notice_array(#name, block, size, alignment); \
    }

#define DEFINE_DELETE(name, parameters, arguments, alignment) \
    EXPORT void name(void *block UNWRAP parameters); \
    void name(void *block UNWRAP parameters) \
    { \
        if (unlikely(passed_on[FORM##name])) \
            ((__typeof__(name) *)passed_on[FORM##name])(block UNWRAP arguments); \
        else \
            heap_free(block, (uintptr_t)__builtin_return_address(0)); \
    }

THROWING_FORMS(DEFINE_THROWING)
NOTHROW_FORMS(DEFINE_NOTHROW)
DELETE_FORMS(DEFINE_DELETE)
