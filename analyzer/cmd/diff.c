#include "cmd/filtering.h"
#include "output/heap_json.h"
#include "output/heap_text.h"

/* The last that can be compared. By default that is not `exit`, if there is another. */
static const struct checkpoint *choose(const struct process *process, const char *wanted)
{
    const struct checkpoint *chosen = NULL;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        if (checkpoint->difference.since &&
            (wanted ? checkpoint_matches(checkpoint, wanted) : !chosen || !checkpoint->at_exit))
            chosen = checkpoint;
    return chosen;
}

static size_t show(const struct run *run, const struct view_options *view, const char *to)
{
    CLEANUP(json_writer_free) struct json_writer writer = {.run = run};
    CLEANUP(json_release) json_object *document = json_document(run);
    json_object *list = json_put_array(document, "processes");
    struct terminal terminal = view_terminal(view);
    if (!view->json)
        print_gaps(&terminal, run);

    size_t shown = 0;
    ARRAY_EACH (process, &run->processes) {
        const struct checkpoint *checkpoint = choose(*process, to);
        if (!checkpoint || !process_matches(*process, view->process))
            continue;
        shown++;
        if (view->json) {
            json_object *object = json_put_object(list, NULL);
            json_add_identity(object, *process);
            json_add_difference(&writer, object, *process, checkpoint);
            json_add_blind_spots(object, checkpoint);
        } else {
            print_process_title(&terminal, run, *process);
            print_difference(&terminal, run, *process, checkpoint);
        }
    }
    if (view->json && shown)
        json_print(stdout, json_object_get(document), true);
    return shown;
}

static int run(int argc, char **argv)
{
    struct view_options view = {.top = 5, .depth = 3};
    const char *from = NULL, *to = NULL;
    CLEANUP(filter_free) filter hidden = {0};
    const struct command_option options[] = {
        {"from", .text = &from},
        {"to", .text = &to},
        FILTER_OPTION(&hidden, FILTER_HIDE),
        VIEW_OPTIONS(&view),
        {0},
    };
    parse_options(argc, argv, options, false);
    const char *path = trace_operand(argc, argv);
    CLEANUP(run_free) struct run replayed;
    load_run(&replayed, path,
             (struct question){view.top, .since = from, .hidden = hidden, .extras = EXTRA_GROWTH},
             view.process);
    if (show(&replayed, &view, to))
        return STATUS_FINE;
    struct hint hint = HINT_FROM_RUN(&replayed, [NAME_OF_CHECKPOINT] = to);
    hint = *hint.text ? hint : HINT_FROM_RUN(&replayed, [NAME_OF_CHECKPOINT] = from);
    complain("%s has no checkpoint%s%s that follows %s; `heapsake report` lists them%s", path,
             to ? " " : "", to ?: "", from ?: "another", hint.text);
    return STATUS_NO_VERDICT;
}

const struct command diff_cmd = {
    "diff", "show what is new and what survives between two checkpoints",
    "usage: heapsake diff TRACE [--from NAME] [--to NAME] [OPTION]...\n"
    "\n"
    "Shows what was allocated between two checkpoints and is still live, and which blocks of the\n"
    "first survive in the second, each by the member that holds them, type, root and call site.\n"
    "\n"
    "  --from NAME     the earlier checkpoint (the one just before); NAME#2 is an occurrence\n"
    "  --to NAME       the later checkpoint (the last that the program took itself, or else exit)\n"
    "  --json          print JSON\n"
    "  --top N         how many rows of each table (5); 0 shows all\n"
    "  --depth N       how many frames of each stack in the text (3); 0 shows all\n"
    "  --hide PATTERN  leave these frames out of stacks\n"
    "  --process NAME  only the processes with this program name or pid\n",
    "  heapsake diff run.trace --from loaded --to exit\n", run};
