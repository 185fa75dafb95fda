#include "cmd/filtering.h"
#include "output/heap_json.h"
#include "output/heap_text.h"
#include "output/marks.h"
#include "output/naming_text.h"

/* The last that can be compared. By default that is not `exit`, if there is another. */
static const struct checkpoint *choose(const struct process *process, const char *wanted)
{
    const struct checkpoint *chosen = NULL;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        if (checkpoint->difference.since &&
            (wanted ? checkpoint_matches(checkpoint, wanted)
                    : !chosen || !process_has_wound_down(process, checkpoint)))
            chosen = checkpoint;
    return chosen;
}

static size_t show(struct run *run, const struct view_options *view,
                   const struct question *question)
{
    CLEANUP(json_writer_free) struct json_writer writer = {.run = run};
    CLEANUP(json_release) json_object *document = json_document(run);
    json_object *list = json_put_array(document, "processes");
    CLEANUP(word_list_free) word_list unnamed = {0};
    struct terminal terminal = view_terminal(view);
    terminal.unnamed = &unnamed;
    if (!view->json)
        print_gaps(&terminal, run);

    size_t shown = 0;
    ARRAY_EACH (process, &run->processes) {
        const struct checkpoint *checkpoint = choose(*process, question->until);
        struct mark_pair marks = marks_choose(&(*process)->marks, question->since, question->until);
        if ((!checkpoint && !marks.to) || !process_matches(*process, view->process))
            continue;
        shown++;
        json_object *object = json_put_object(list, NULL);
        json_add_identity(object, *process);
        if (!view->json)
            print_process_title(&terminal, run, *process);
        if (marks.to) {
            CLEANUP(changes_free)
            struct changes changes = changes_find(run, *process, marks, &question->hidden);
            if (view->json)
                json_add_changes(&writer, object, &changes, view->top);
            else
                print_changes(&terminal, run, *process, &changes, view->top);
        } else if (view->json) {
            json_add_difference(&writer, object, *process, checkpoint);
            json_add_blind_spots(object, checkpoint);
        } else {
            print_difference(&terminal, run, *process, checkpoint);
        }
    }
    if (view->json && shown)
        json_print(stdout, json_object_get(document), true);
    else if (shown)
        print_naming_hint(&terminal, run, view->process);
    return shown;
}

static struct hint hint_of_name(const struct run *run, const char *name)
{
    struct spelling spelling = {.word = name};
    ARRAY_EACH (process, &run->processes)
        ARRAY_EACH (mark, &(*process)->marks.list)
            if (name)
                spelling_offer(&spelling, mark->name);
    return spelling.nearest ? spelling_hint(&spelling, "")
                            : HINT_FROM_RUN(run, [NAME_OF_CHECKPOINT] = name);
}

static int run(int argc, char **argv)
{
    struct view_options view = {.top = 5, .depth = 3};
    const char *from = NULL, *to = NULL, *phase = NULL;
    CLEANUP(filter_free) filter hidden = {0};
    const struct command_option options[] = {
        {"from", .text = &from},   {"to", .text = &to},
        {"phase", .text = &phase}, FILTER_OPTION(&hidden, FILTER_HIDE),
        VIEW_OPTIONS(&view),       {0},
    };
    parse_options(argc, argv, options, false);
    const char *path = trace_operand(argc, argv);
    if (phase && (from || to))
        wrong_usage("diff takes --phase, or --from and --to, not both");
    AUTO_FREE char *begin = phase ? format_string(MARK_PHASE_BEGIN "%s", phase) : NULL;
    AUTO_FREE char *end = phase ? format_string(MARK_PHASE_END "%s", phase) : NULL;
    from = from ?: begin;
    to = to ?: end;
    struct question question = {view.top,
                                .since = from,
                                .until = to,
                                .hidden = hidden,
                                .folding = view_folding(&view),
                                .extras = EXTRA_GROWTH};
    CLEANUP(run_free) struct run replayed;
    load_run(&replayed, path, question, view.process);
    if (show(&replayed, &view, &question))
        return STATUS_FINE;
    struct hint hint = hint_of_name(&replayed, to);
    hint = *hint.text ? hint : hint_of_name(&replayed, from);
    const struct process *main = run_main_process(&replayed, view.process);
    bool sampled = main && main->sample_bytes;
    if (phase && !sampled)
        give_up("--phase needs a trace of --sample; for %s, use `heapsake report --in-phase`",
                path);
    if (replayed.dropped.max_bytes)
        complain("--max-size dropped the first %s of the run, with %s",
                 human_time(run_time(&replayed, replayed.dropped.stamp)).text,
                 sampled ? "most edges of phases"
                         : "the scans of older checkpoints, which can be --from but not --to");
    complain("%s has no %s%s%s that follows %s; `heapsake report` lists them%s", path,
             sampled ? "mark" : "checkpoint", to ? " " : "", to ?: "", from ?: "another",
             hint.text);
    return STATUS_NO_VERDICT;
}

const struct command diff_cmd = {
    "diff", "show what is new and what survives between two checkpoints",
    "usage: heapsake diff TRACE [--from NAME] [--to NAME] [OPTION]...\n"
    "\n"
    "Shows what was allocated between two checkpoints and is still live, and which blocks of the\n"
    "first survive in the second, each by the member that holds them, type, root and call site.\n"
    "\n"
    "A trace of --sample has marks in place of checkpoints, and gives the estimated growth by "
    "call\n"
    "site. Its start and end are marks too, as are the edges of phases: begin:PATH and end:PATH.\n"
    "\n"
    "  --from NAME     the earlier checkpoint (the one just before); NAME#2 is an occurrence\n"
    "  --to NAME       the later checkpoint (the last that the program took itself, or else exit)\n"
    "  --phase PATH    with marks, from this phase's beginning to its end\n"
    "  --json          print JSON\n"
    "  --top N         how many rows of each table (5); 0 shows all\n"
    "  --depth N       how many frames of each stack in the text (3); 0 shows all\n"
    "  --hide PATTERN  leave these frames out of stacks\n"
    "  --process NAME  only the processes with this program name or pid\n",
    "  heapsake diff run.trace --from loaded --to exit\n", run};
