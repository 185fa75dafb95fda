/* The bug: lines are rendered on demand from the original inputs, so the context keeps every
 * payload alive, even those that no page can show. It is freed in the end, so nothing leaks. */
#include "checked.h"
#include "variant.h"

struct render_context {
    struct inputs *inputs;
};

static void *make_render_context(struct inputs *inputs)
{
    struct render_context *context = checked(malloc(sizeof *context));
    context->inputs = inputs_share(inputs);
    return context;
}

static void render_from_inputs(const void *opaque, size_t index, struct line *line)
{
    const struct render_context *context = opaque;
    line_describe(line, context->inputs, index);
}

static void free_render_context(void *opaque)
{
    struct render_context *context = opaque;
    inputs_release(context->inputs);
    free(context);
}

const struct variant variant_retaining = {"retaining", make_render_context, render_from_inputs,
                                          free_render_context};
