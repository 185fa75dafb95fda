/* Folded stacks: a line for each, with its frames from the outermost, and then its value. */
#include <inttypes.h>

#include "export/export.h"
#include "model/code_role.h"

/* A name that ends in a space and a number would be read as having a value of its own. */
static void put_name(FILE *out, const char *name)
{
    const char *space = strrchr(name, ' ');
    bool numbered = space && !space[1 + strspn(space + 1, "0123456789.")];
    put_escaped_text(out, name, numbered ? "; " : ";");
}

/* Every file has a <module> or an (anonymous), so the name alone would merge them. */
static char *script_name(const struct source_frame *frame)
{
    const struct source_location *at = &frame->location;
    return format_string("%s (%s:%u)", at->function ?: "?", basename(at->file ?: "?"), at->line);
}

static void put_stack(FILE *out, const struct stacks *stacks, uint32_t stack, uint64_t value)
{
    ARRAY(char *) names = {0};
    struct source_frame frame;
    for (struct stack_cursor next = {stacks, .stack = stack_or_unknown(stack)}, at = next;
         stack_next(&next, &frame); at = next)
        if (!stacks->nodes.items[stack].has_python || role_at(at) != ROLE_INTERPRETER)
            array_push(&names, frame_is_script(&frame) ? script_name(&frame) : frame_name(&frame));
    while (names.count) {
        AUTO_FREE char *name = names.items[--names.count];
        put_name(out, name);
        fputc(names.count ? ';' : ' ', out);
    }
    fprintf(out, "%" PRIu64 "\n", value);
    array_free(&names);
}

static void put_process(const struct export *export, const struct process_profile *part, bool named)
{
    ARRAY(struct profile_entry) sites = {0};
    struct map index = {0};
    ARRAY_EACH (entry, &part->entries) {
        struct profile_entry *site = array_keyed(&sites, &index, entry->origin.stack);
        site->origin = entry->origin;
        tally_add(&site->tally, &entry->tally);
        amount_add(&site->in_use, entry->in_use);
    }
    ARRAY_EACH (site, &sites) {
        uint64_t value = metric_value(site, export->metric);
        if (!value)
            continue;
        if (named) {
            put_name(export->out, process_name(part->process));
            fputc(';', export->out);
        }
        put_stack(export->out, &export->run->stacks, site->origin.stack, value);
    }
    array_free(&sites);
    map_free(&index);
}

static bool finish(struct export *export)
{
    CLEANUP(profile_free) struct profile *profile = export_finish_profile(export);
    size_t wanted = 0;
    ARRAY_EACH (part, &profile->processes)
        wanted += (*part)->wanted;
    ARRAY_EACH (part, &profile->processes)
        put_process(export, *part, wanted > 1);
    return true;
}

const struct export_format folded_format = {"folded", TAKES_MOMENT | TAKES_METRIC, false,
                                            export_observe_profile, .finish = finish};
