/* Folded stacks: a line for each, with its frames from the outermost, and then its value. */
#include <inttypes.h>

#include "export/export.h"
#include "model/code_role.h"

/* A frame's functions as they stand in a line, from the outermost, each followed by a `;`. */
struct frame_text {
    size_t start, size; /* in the writer's `texts` */
    bool is_made;
};

/* The same few frames fill millions of lines, so each is spelled once. */
struct writer {
    FILE *out;
    const struct stacks *stacks;
    struct frame_text (*by_frame)[2]; /* the second is for a stack with Python's frames */
    ARRAY(char) texts, line;
    ARRAY(const struct frame_text *) path;
};

/* A name that ends in a space and a number would be read as having a value of its own. */
static char *escaped_name(const char *name)
{
    const char *space = strrchr(name, ' ');
    bool numbered = space && !space[1 + strspn(space + 1, "0123456789.")];
    return escaped_text(name, numbered ? "; " : ";");
}

/* Every file has a <module> or an (anonymous), so the name alone would merge them. */
static char *script_name(const struct source_frame *frame)
{
    const struct source_location *at = &frame->location;
    return format_string("%s (%s:%u)", at->function ?: "?", basename(at->file ?: "?"), at->line);
}

static void make_text(struct writer *writer, struct frame_text *text, const struct frame *frame,
                      bool folds)
{
    size_t start = writer->texts.count;
    for (uint32_t i = frame_function_count(frame); i--;) {
        if (folds && role_is_folded(frame_role(writer->stacks, frame, i)))
            continue;
        struct source_frame source = frame_function(writer->stacks, frame, i);
        AUTO_FREE char *name =
            frame_is_script(&source) ? script_name(&source) : frame_name(&source);
        AUTO_FREE char *escaped = escaped_name(name);
        array_append(&writer->texts, escaped, strlen(escaped));
        array_push(&writer->texts, ';');
    }
    *text = (struct frame_text){start, writer->texts.count - start, true};
}

static void put_stack(struct writer *writer, uint32_t stack, uint64_t value)
{
    const struct stack_node *nodes = writer->stacks->nodes.items;
    bool folds = stack_folds(writer->stacks, stack);
    size_t size = 0;
    writer->path.count = 0;
    for (uint32_t at = stack_or_unknown(stack); at >= STACK_FIRST; at = nodes[at].parent) {
        struct frame_text *text = &writer->by_frame[nodes[at].frame][folds];
        if (!text->is_made)
            make_text(writer, text, &writer->stacks->frames.items[nodes[at].frame], folds);
        if (text->size)
            array_push(&writer->path, text);
        size += text->size;
    }
    if (size) {
        char *end = array_at(&writer->line, size - 1) + 1;
        ARRAY_EACH (text, &writer->path)
            memcpy(end -= (*text)->size, writer->texts.items + (*text)->start, (*text)->size);
        writer->line.items[size - 1] = ' ';
        fwrite(writer->line.items, 1, size, writer->out);
    }
    fprintf(writer->out, "%" PRIu64 "\n", value);
}

/* `values` is by stack, and all 0 before and after. */
static void put_process(struct writer *writer, const struct process_profile *part,
                        enum metric metric, uint64_t *values, bool named)
{
    AUTO_FREE char *name = named ? escaped_name(process_name(part->process)) : NULL;
    ARRAY_EACH (entry, &part->entries)
        values[entry->origin.stack] += metric_value(entry, metric);
    ARRAY_EACH (entry, &part->entries) {
        uint32_t stack = entry->origin.stack;
        if (!values[stack])
            continue;
        if (name)
            fprintf(writer->out, "%s;", name);
        put_stack(writer, stack, values[stack]);
        values[stack] = 0;
    }
}

static bool finish(struct export *export)
{
    CLEANUP(profile_free) struct profile *profile = export_finish_profile(export);
    size_t wanted = 0;
    ARRAY_EACH (part, &profile->processes)
        wanted += (*part)->wanted;
    const struct stacks *stacks = &export->run->stacks;
    struct writer writer = {export->out, stacks,
                            .by_frame = allocate(stacks->frames.count, sizeof *writer.by_frame)};
    AUTO_FREE uint64_t *values = allocate(stacks->nodes.count, sizeof *values);
    ARRAY_EACH (part, &profile->processes)
        put_process(&writer, *part, export->metric, values, wanted > 1);
    free(writer.by_frame);
    array_free(&writer.texts);
    array_free(&writer.line);
    array_free(&writer.path);
    return true;
}

const struct export_format folded_format = {"folded", TAKES_MOMENT | TAKES_METRIC, false,
                                            export_observe_profile, .finish = finish};
