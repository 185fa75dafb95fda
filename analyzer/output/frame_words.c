#include "output/frame_words.h"

#include "base/short_name.h"
#include "model/user_frame.h"

#define NO_FRAME "unknown code"

char *describe_frame_name(const struct source_frame *frame)
{
    const char *function = frame->location.function;
    return function ? short_function_name(function) : frame_name(frame);
}

char *describe_frame_place(const struct source_frame *frame)
{
    const struct source_location *at = &frame->location;
    if (at->file && at->line)
        return format_string("%s:%u", basename(at->file), at->line);
    if (frame_is_script(frame))
        return format_string("%s", basename(at->file));
    return at->function ? format_string("%s", frame->module->name ?: "?") : NULL;
}

char *describe_frame(const struct source_frame *frame)
{
    const struct source_location *at = &frame->location;
    AUTO_FREE char *name = describe_frame_name(frame), *place = describe_frame_place(frame);
    if (at->file && at->line)
        return format_string("%s at %s%s", at->function ? name : "?", place,
                             frame->inlined ? " (inlined)" : "");
    return place ? format_string("%s in %s", name, place) : frame_name(frame);
}

static bool site_frame(const struct run *run, uint32_t stack, struct source_frame *frame)
{
    struct stack_cursor cursor = user_frame(&run->stacks, stack).cursor;
    return stack_next(&cursor, frame);
}

char *describe_site(const struct run *run, uint32_t stack)
{
    struct source_frame frame;
    return site_frame(run, stack, &frame) ? describe_frame(&frame) : format_string(NO_FRAME);
}

char *describe_site_function(const struct run *run, uint32_t stack)
{
    struct source_frame frame;
    if (!site_frame(run, stack, &frame))
        return format_string(NO_FRAME);
    return frame.location.function ? bare_function_name(frame.location.function)
                                   : frame_name(&frame);
}

char *describe_site_place(const struct run *run, uint32_t stack)
{
    struct source_frame frame;
    if (!site_frame(run, stack, &frame))
        return format_string(NO_FRAME);
    return describe_frame_place(&frame) ?: frame_name(&frame);
}
