/* The fix: lines are described at capture, and the context shares only the text that they show. */
#include "checked.h"
#include "variant.h"

struct visible_lines {
    size_t count;
    struct line lines[];
};

static void *make_visible_lines(struct inputs *inputs)
{
    struct visible_lines *visible =
        checked(calloc(1, sizeof *visible + inputs->count * sizeof(struct line)));
    visible->count = inputs->count;
    for (size_t i = 0; i < visible->count; i++) {
        line_describe(&visible->lines[i], inputs, i);
        payload_share(visible->lines[i].text);
    }
    return visible;
}

static void render_visible_line(const void *context, size_t index, struct line *line)
{
    const struct visible_lines *visible = context;
    *line = visible->lines[index];
}

static void free_visible_lines(void *context)
{
    struct visible_lines *visible = context;
    for (size_t i = 0; i < visible->count; i++)
        payload_release(visible->lines[i].text);
    free(visible);
}

const struct variant variant_fixed = {"fixed", make_visible_lines, render_visible_line,
                                      free_visible_lines};
