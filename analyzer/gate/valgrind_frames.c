#include "gate/valgrind_frames.h"

#include "base/short_name.h"
#include "base/text.h"

#define ANY_FRAMES "...\n"

enum {
    PREFIX_BYTES = sizeof "fun:" - 1
};

/* A stack of valgrind's starts in its own allocator, and ours at the caller. A trace does not say
 * which function was called, so any of these will do. */
static const char *const allocator_functions[] = {"malloc",
                                                  "calloc",
                                                  "realloc",
                                                  "reallocarray",
                                                  "memalign",
                                                  "posix_memalign",
                                                  "aligned_alloc",
                                                  "valloc",
                                                  "pvalloc",
                                                  "_Znwm",
                                                  "_Znam",
                                                  "_ZnwmRKSt9nothrow_t",
                                                  "_ZnamRKSt9nothrow_t",
                                                  "_ZnwmSt11align_val_t",
                                                  "_ZnamSt11align_val_t",
                                                  "_ZnwmSt11align_val_tRKSt9nothrow_t",
                                                  "_ZnamSt11align_val_tRKSt9nothrow_t"};
static const char *const allocator_modules[] = {
    "/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so",
    "/usr/libexec/valgrind/vgpreload_memcheck-arm64-linux.so"};

struct line {
    const char *start, *end;
};

static struct line pattern_of(struct line line)
{
    return (struct line){line.start + PREFIX_BYTES, line.end};
}

/* All of the text must match. Only * and ? are special, so fnmatch will not do. */
static bool glob_matches(struct line pattern, const char *text)
{
    const char *at = pattern.start, *star = NULL, *retry = NULL;
    while (text && *text) {
        if (at < pattern.end && *at == '*') {
            star = ++at;
            retry = text;
        } else if (at < pattern.end && (*at == '?' || *at == *text)) {
            at++;
            text++;
        } else if (star) {
            at = star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return text && at + strspn(at, "*") >= pattern.end;
}

static bool matches_any(struct line pattern, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (glob_matches(pattern, texts[i]))
            return true;
    return false;
}

static bool matches_allocator(struct line line)
{
    return starts_with(line.start, "fun:")
               ? matches_any(pattern_of(line), allocator_functions, COUNT_OF(allocator_functions))
               : starts_with(line.start, "obj:") &&
                     matches_any(pattern_of(line), allocator_modules, COUNT_OF(allocator_modules));
}

static bool matches_function(struct line pattern, const struct source_frame *frame,
                             const alias_list *aliases)
{
    const char *function = frame->location.function;
    if (glob_matches(pattern, function ?: "???"))
        return true;
    if (!frame->inlined)
        return matches_any(pattern, aliases->items, aliases->count) ||
               (starts_with(function, "__libc_start_") && glob_matches(pattern, "(below main)"));
    /* valgrind gives an inlined function its name without its scopes, if it finds one. */
    AUTO_FREE char *bare = bare_function_name(function ?: "");
    const char *colon = strrchr(bare, ':'), *own = colon ? colon + 1 : bare;
    const char *arguments = memchr(pattern.start, '<', pattern.end - pattern.start);
    return glob_matches((struct line){pattern.start, arguments ?: pattern.end}, own) ||
           glob_matches(pattern, "UnknownInlinedFun");
}

static bool matches_source(struct line pattern, const struct source_location *location)
{
    if (!location->file)
        return false;
    AUTO_FREE char *with_line = format_string("%s:%u", basename(location->file), location->line);
    return glob_matches(pattern, basename(location->file)) || glob_matches(pattern, with_line);
}

static bool matches_frame(struct line line, const struct source_frame *frame,
                          const alias_list *aliases)
{
    if (starts_with(line.start, "fun:"))
        return matches_function(pattern_of(line), frame, aliases);
    return starts_with(line.start, "obj:")
               ? glob_matches(pattern_of(line), frame->module->path ?: "???")
               : matches_source(pattern_of(line), &frame->location);
}

/* All the ways to match are tried at once: `reached` says which lines could come next. */
struct matcher {
    ARRAY(struct line) lines;
    bool *reached; /* by line, and one more for the end */
};

static bool is_any(const struct matcher *matcher, size_t index)
{
    return starts_with(matcher->lines.items[index].start, ANY_FRAMES);
}

/* Lets each "..." stand for no frame. Returns whether any way is left. */
static bool settle(struct matcher *matcher)
{
    for (size_t i = 0; i < matcher->lines.count; i++)
        matcher->reached[i + 1] |= matcher->reached[i] && is_any(matcher, i);
    return memchr(matcher->reached, true, matcher->lines.count + 1);
}

/* The allocator takes a frame or two, as when realloc calls malloc. */
static void take_allocator(struct matcher *matcher)
{
    for (size_t i = 0;
         i < MIN(matcher->lines.count, 2) && matches_allocator(matcher->lines.items[i]); i++)
        matcher->reached[i + 1] = true;
    /* "..." may stand for the allocator, or for nothing before it. */
    matcher->reached[0] = is_any(matcher, 0);
    if (matcher->reached[0] && matcher->lines.count > 1 &&
        matches_allocator(matcher->lines.items[1]))
        matcher->reached[2] = true;
}

/* An inlined function may be left out, since valgrind sees it only if it has debug info. */
static void take_frame(struct matcher *matcher, const struct source_frame *frame,
                       const alias_list *aliases)
{
    for (size_t i = matcher->lines.count; i--;) {
        if (!matcher->reached[i] || is_any(matcher, i))
            continue;
        matcher->reached[i + 1] |= matches_frame(matcher->lines.items[i], frame, aliases);
        matcher->reached[i] = frame->inlined;
    }
}

bool valgrind_frames_match(const char *frames, const struct stacks *stacks, uint32_t stack)
{
    struct matcher matcher = {0};
    for (const char *end; (end = strchr(frames, '\n')); frames = end + 1)
        array_push(&matcher.lines, {frames, end});
    AUTO_FREE bool *reached = matcher.reached = allocate(matcher.lines.count + 1, sizeof *reached);
    const bool *is_matched = &reached[matcher.lines.count];
    if (matcher.lines.count)
        take_allocator(&matcher);

    struct source_frame frame;
    for (struct stack_cursor next = {stacks, .stack = stack}, at = next;
         settle(&matcher) && !*is_matched && stack_next(&next, &frame); at = next)
        take_frame(&matcher, &frame, frame_aliases(stacks, stacks->nodes.items[at.stack].frame));
    array_free(&matcher.lines);
    return *is_matched;
}
