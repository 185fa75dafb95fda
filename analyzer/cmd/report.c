#include "output/report.h"
#include "cmd/command.h"

enum {
    TOP_IN_TEXT = 3,
    TOP_IN_JSON = 20
};

static int run(int argc, char **argv)
{
    static const struct option options[] = {VIEW_OPTIONS, HELP_OPTION, {0}};
    struct view_options view = {.depth = 4};
    for (int option; (option = next_option(argc, argv, "", options)) >= 0;)
        take_view_option(&view, option);
    const char *path = trace_operand(argc, argv);
    size_t top = view.top_given ? view.top : view.json ? TOP_IN_JSON : TOP_IN_TEXT;

    CLEANUP(run_free) struct run replayed;
    load_run(&replayed, path, (struct question){.top = top}, view.process);
    struct report_options wanted = {view.process, top};
    struct terminal terminal = view_terminal(&view);
    if (view.json)
        json_print(stdout, report_json(&replayed, &wanted), true);
    else
        report_text(&terminal, &replayed, &wanted);
    return STATUS_FINE;
}

const struct command report_cmd = {
    "report", "show a trace's peaks, phases, owners, sentinels, leaks and call sites",
    "usage: heapsake report TRACE [OPTION]...\n"
    "\n"
    "Shows what is in a trace, or in the folder that a preloaded shim wrote. Of a trace that is\n"
    "incomplete, it shows what there is and says so.\n"
    "\n"
    "  --json          print JSON\n"
    "  --top N         how many call sites by each figure (3, or 20 in JSON); 0 shows everything\n"
    "  --depth N       how many frames of each stack in the text (4); 0 shows all\n"
    "  --process NAME  only the processes with this program name or pid\n",
    run};
