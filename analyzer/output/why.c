#include "output/why.h"

#include "base/text.h"
#include "output/chain_json.h"
#include "output/chain_text.h"
#include "output/heap_json.h"
#include "output/heap_text.h"

/* Another checkpoint has far more if it has so many times as much, and so many bytes. */
enum {
    FAR_MORE_TIMES = 4,
    FAR_MORE_BYTES = 4 << 10
};

json_object *why_json(const struct run *run, const struct inquiry *inquiry,
                      const answer_list *answers)
{
    CLEANUP(json_writer_free) struct json_writer writer = {.run = run};
    json_object *document = json_document(run), *list = json_put_array(document, "processes");
    ARRAY_EACH (answer, answers) {
        json_object *object = json_put_object(list, NULL);
        json_add_identity(object, answer->process);
        json_put_text(object, "checkpoint", answer->checkpoint->name);
        json_put_number(object, "occurrence", answer->checkpoint->occurrence);
        json_add_blind_spots(object, answer->checkpoint);
        json_add_amount(object, "", answer->chains->ends);
        if (inquiry->question.type && !inquiry->question.root)
            json_put_number(object, "retained_bytes", answer->checkpoint->asked_retains);
        json_add_chains(&writer, object, answer->chains);
        if (answer->sentinel)
            json_add_sentinel(&writer, json_put_object(object, "sentinel"), answer->checkpoint,
                              answer->sentinel);
        if (inquiry->leaks)
            json_add_leaks(&writer, json_put_object(object, "leaks"), answer->checkpoint,
                           inquiry->question.top);
    }
    return document;
}

static char *summarize(const struct inquiry *inquiry, const struct answer *answer)
{
    const char *root = inquiry->question.root;
    struct amount ends = answer->chains->ends;
    if (inquiry->leaks)
        return describe_leaks(answer->checkpoint);
    if (answer->sentinel)
        return describe_sentinel(answer->sentinel, ends, root);
    AUTO_FREE char *under = root ? format_string(" under root \"%s\"", root) : NULL;
    const char *type = inquiry->question.type;
    if (!ends.blocks)
        return format_string("no live block matches%s", under ?: "");
    uint64_t retained = answer->checkpoint->asked_retains;
    AUTO_FREE char *more =
        retained > ends.bytes ? format_string(", retaining %s", human_bytes(retained).text) : NULL;
    const char *rest = under ?: more ?: "";
    if (type)
        return format_string("there is %s of %s%s", describe_amount(ends).text, type, rest);
    return format_string("%s match%s%s", describe_amount(ends).text, ends.blocks > 1 ? "" : "es",
                         rest);
}

/* The default checkpoint may not be the one that the user has in mind. */
static void print_better_checkpoint(struct terminal *terminal, const struct answer *answer)
{
    const struct process *process = answer->process;
    if (!answer->fullest)
        return;
    uint64_t most = answer->fullest_bytes, bytes = answer->chains->ends.bytes;
    bool is_late = process->script_end_stamp && process_has_wound_down(process, answer->checkpoint);
    if (is_late)
        terminal_line(terminal, STYLE_WARNING,
                      "That is after the script's end, when Python has freed its variables.");
    if (is_late ? most > bytes : most >= FAR_MORE_BYTES && most / FAR_MORE_TIMES >= bytes) {
        AUTO_FREE char *name = describe_checkpoint(process, answer->fullest);
        AUTO_FREE char *word = text_for_shell(name);
        terminal_line(terminal, STYLE_WARNING,
                      "At checkpoint %s there is %s: to see that, add --checkpoint %s", name,
                      human_bytes(most).text, word);
    } else if (is_late && checkpoint_is_final(process->checkpoints.items)) {
        terminal_line(terminal, STYLE_WARNING,
                      "For a checkpoint before that, record with --checkpoint-auto");
    }
}

void why_text(struct terminal *terminal, const struct run *run, const struct inquiry *inquiry,
              const answer_list *answers)
{
    print_gaps(terminal, run);
    ARRAY_EACH (answer, answers) {
        AUTO_FREE char *name = describe_checkpoint(answer->process, answer->checkpoint);
        AUTO_FREE char *summary = summarize(inquiry, answer);
        print_process_title(terminal, run, answer->process);
        terminal_heading(terminal, "At checkpoint %s, %s.", name, summary);
        if (answer->gone_later)
            terminal_line(terminal, STYLE_PLAIN,
                          "That is the last checkpoint at which this is so.");
        print_better_checkpoint(terminal, answer);
        print_blind_spots(terminal, answer->process, answer->checkpoint);
        const struct sentinel *sentinel = answer->sentinel;
        if (sentinel && !inquiry->question.root) {
            print_hits_outside_heap(terminal, run, sentinel, ~0U);
            AUTO_FREE char *erased = describe_erased_hits(sentinel);
            if (erased)
                terminal_line(terminal, STYLE_FAINT, "  %s", erased);
            if (sentinel->advice)
                terminal_line(terminal, STYLE_WARNING, "  Note: %s.", sentinel->advice);
            print_freed_sites(terminal, run, sentinel);
        }
        if (inquiry->leaks)
            print_cycles(terminal, run, &answer->checkpoint->lost.cycles, inquiry->question.top);
        if (answer->chains->shapes)
            terminal_line(terminal, STYLE_PLAIN, "%s", "");
        print_chains(terminal, run, answer->chains);
    }
}
