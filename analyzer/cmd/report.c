#include "output/report.h"

#include "cmd/filtering.h"
#include "cmd/output_file.h"
#include "viewer/page.h"

enum {
    TOP_IN_TEXT = 3,
    TOP_IN_JSON = 20
};

struct request {
    struct view_options view;
    filter terms;
    const char *html;
};

static void parse(int argc, char **argv, struct request *request)
{
    const struct option options[] = {VIEW_OPTIONS,   {"html", required_argument, NULL, 'H'},
                                     FILTER_OPTIONS, FILTER_OPTION(FILTER_OWNER),
                                     HELP_OPTION,    {0}};
    for (int option; (option = next_option(argc, argv, "", options)) >= 0;) {
        if (option == 'H')
            request->html = optarg;
        else if (!take_filter_option(&request->terms, option))
            take_view_option(&request->view, option);
    }
    if (request->html && (request->terms.count || request->view.process))
        wrong_usage("--html takes no filter: the page has its own");
    if (request->view.json && names_stdout(request->html))
        wrong_usage("--html and --json cannot both write to stdout");
}

static void write_page(struct run *run, const char *trace, const char *path, size_t top)
{
    spare_input(path, trace, "trace");
    FILE *out = output_file_open(path, false);
    CLEANUP(history_free) struct history history;
    load_history(&history, run, trace,
                 (struct replay_options){progress_of_reading, .question.top = top});
    page_write(out, &history, top, false);
    output_file_close(out, path);
}

static int run(int argc, char **argv)
{
    struct request request = {.view.depth = 4};
    const struct view_options *view = &request.view;
    parse(argc, argv, &request);
    const char *path = trace_operand(argc, argv);
    size_t top = view->top_given              ? view->top
                 : view->json || request.html ? TOP_IN_JSON
                                              : TOP_IN_TEXT;

    CLEANUP(run_free) struct run replayed;
    if (request.html)
        write_page(&replayed, path, request.html, top);
    else
        load_filtered(&replayed, path,
                      (struct replay_options){progress_of_reading, .question.top = top},
                      &request.terms, view->process);
    struct report_options wanted = {view->process, top, &request.terms};
    struct terminal terminal = view_terminal(view);
    if (view->json)
        json_print(stdout, report_json(&replayed, &wanted), true);
    else if (!request.html)
        report_text(&terminal, &replayed, &wanted);
    array_free(&request.terms);
    return STATUS_FINE;
}

const struct command report_cmd = {
    "report", "show a trace's peaks, phases, owners, sentinels, leaks and call sites",
    "usage: heapsake report TRACE [OPTION]...\n"
    "\n"
    "Shows what is in a trace, or in the folder that a preloaded shim wrote. Of a trace that is\n"
    "incomplete, it shows what there is and says so.\n"
    "\n"
    "  --json                print JSON\n"
    "  --html FILE           write the viewer's page, as one file that works offline\n"
    "  --top N               how many call sites by each figure (3, or 20 in JSON); 0 shows all\n"
    "  --depth N             how many frames of each stack in the text (4); 0 shows all\n"
    "  --process NAME        only the processes with this program name or pid\n"
    "  --owner NAME          only this owner's blocks\n" FILTER_HELP,
    "  heapsake report run.trace\n"
    "  heapsake report run.trace --live peak --size 1KiB.. --top 10\n"
    "  heapsake report run.trace --html report.html\n",
    run};
