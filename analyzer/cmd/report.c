#include "output/report.h"

#include "cmd/filtering.h"
#include "cmd/output_file.h"
#include "cmd/page_input.h"
#include "output/naming_text.h"

enum {
    TOP_IN_TEXT = 3,
    TOP_IN_JSON = 20,
    TYPES_IN_TEXT = 5
};

/* Returns whether a process has the wanted checkpoint, and complains if none does. */
static bool has_checkpoint(const struct run *run, const char *path,
                           const struct report_options *wanted)
{
    if (!wanted->checkpoint)
        return true;
    ARRAY_EACH (process, &run->processes)
        ARRAY_EACH (checkpoint, &(*process)->checkpoints)
            if (process_matches(*process, wanted->process) &&
                checkpoint_matches(checkpoint, wanted->checkpoint))
                return true;
    complain("%s has no checkpoint \"%s\"; `heapsake report --top 0` lists what it has%s", path,
             wanted->checkpoint,
             HINT_FROM_RUN(run, [NAME_OF_CHECKPOINT] = wanted->checkpoint).text);
    return false;
}

static int write_page(const char *path, struct page_source source,
                      const struct report_options *wanted, bool json)
{
    spare_input(path, source.path, "trace");
    if (source.base_path)
        spare_input(path, source.base_path, "trace");
    FILE *out = output_file_open(path, false);
    CLEANUP(page_input_free) struct page_input input;
    page_input_load(&input, source, json ? EXTRA_ALL : 0);
    if (!has_checkpoint(&input.run, source.path, wanted))
        exit(STATUS_NO_VERDICT);
    page_write(out, &input.source);
    output_file_close(out, path);
    if (json)
        json_print(stdout, report_json(&input.run, wanted), true);
    return STATUS_FINE;
}

static int run(int argc, char **argv)
{
    struct view_options view = {.depth = 4};
    CLEANUP(filter_free) filter terms = {0};
    const char *html = NULL, *base = NULL, *checkpoint = NULL;
    const struct command_option options[] = {VIEW_OPTIONS(&view),
                                             {"html", .text = &html},
                                             {"base", .text = &base},
                                             {"checkpoint", .text = &checkpoint},
                                             FILTER_OPTIONS(&terms),
                                             FILTER_OPTION(&terms, FILTER_OWNER),
                                             {0}};
    parse_options(argc, argv, options, false);
    if (html && (terms.count || view.process))
        wrong_usage("--html takes no filter: the page has its own");
    if (base && !html)
        wrong_usage("--base needs --html: only the page compares two traces");
    if (view.json && names_stdout(html))
        wrong_usage("--html and --json cannot both write to stdout");
    const char *path = trace_operand(argc, argv);
    if (!view.top_given)
        view.top = view.json || html ? TOP_IN_JSON : TOP_IN_TEXT;

    struct report_options wanted = {view.process, view.top, &terms, checkpoint};
    if (html)
        return write_page(
            html,
            (struct page_source){
                .path = path, .base_path = base, .top = view.top, .checkpoint = checkpoint},
            &wanted, view.json);

    CLEANUP(run_free) struct run replayed;
    struct replay_options replaying = {progress_of_reading, .question.top = view.top};
    replaying.question.extras = view.json ? EXTRA_ALL : EXTRA_HOLDERS;
    replaying.question.types_min = view.top_given ? 0 : TYPES_IN_TEXT;
    replaying.question.folding = view_folding(&view);
    load_filtered(&replayed, path, replaying, &terms, view.process);
    if (!has_checkpoint(&replayed, path, &wanted))
        return STATUS_NO_VERDICT;
    CLEANUP(word_list_free) word_list unnamed = {0};
    struct terminal terminal = view_terminal(&view);
    terminal.unnamed = &unnamed;
    if (view.json) {
        json_print(stdout, report_json(&replayed, &wanted), true);
    } else {
        report_text(&terminal, &replayed, &wanted);
        print_naming_hint(&terminal, &replayed, view.process);
    }
    return STATUS_FINE;
}

const struct command report_cmd = {
    "report", "show a trace's peaks, phases, owners, types, leaks and call sites",
    "usage: heapsake report TRACE [OPTION]...\n"
    "\n"
    "Shows what is in a trace, or in the folder that a preloaded shim wrote. Of a trace that is\n"
    "incomplete, it shows what there is and says so.\n"
    "\n"
    "  --json                print JSON\n"
    "  --html FILE           write the viewer's page, as one file that works offline\n"
    "  --base TRACE          in the page, " BASE_HELP
    "  --checkpoint NAME     show the types and holders at this one, not at the fullest; NAME#2 "
    "is\n"
    "                        an occurrence. JSON then lists no other, and the page opens at it.\n"
    "  --top N               how many call sites by each figure (3, or 20 in JSON); 0 shows all\n"
    "  --depth N             how many frames of each stack in the text (4); 0 shows all\n"
    "  --process NAME        only the processes with this program name or pid\n"
    "  --owner NAME          only this owner's blocks\n" FILTER_HELP,
    "  heapsake report run.trace\n"
    "  heapsake report run.trace --live peak --size 1KiB.. --top 10\n"
    "  heapsake report run.trace --html report.html\n",
    run};
