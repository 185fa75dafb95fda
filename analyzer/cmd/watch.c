#include "watch/watch.h"

#include <errno.h>
#include <unistd.h>

#include "cmd/command.h"
#include "record/environment.h"

static int run(int argc, char **argv)
{
    struct view_options view = {.top = 5, .depth = 2};
    uint64_t interval_ns = 1000000000, timeout_ns = 10 * interval_ns;
    const char *url = NULL;
    const struct command_option options[] = {
        {"interval", .duration_ns = &interval_ns},
        {"otlp", .text = &url},
        {"wait", .duration_ns = &timeout_ns},
        VIEW_OPTIONS(&view),
        {0},
    };
    parse_options(argc, argv, options, false);
    const char *path = trace_operand(argc, argv);

    struct run replayed;
    struct error error;
    struct watch watch = {{&replayed, .top = view.top},
                          view_terminal(&view),
                          view.json                     ? FORM_JSON
                          : terminal_can_redraw(stdout) ? FORM_SCREEN
                                                        : FORM_LINES,
                          view.process,
                          interval_ns,
                          .warn = warn_of};
    if (url && !(watch.collector = collector_open(url, &replayed, warn_of, &error)))
        give_up("%s", error.message);
    struct replay_options wanted = {
        .question = {view.top, .extras = view.json ? EXTRA_HOLDERS | EXTRA_DOMINATORS : 0},
        .observer = &(struct observer){watch_on_event, .context = &watch},
        .following = &(struct following){watch_idle, &watch, environment_clock(), timeout_ns}};
    if (strcmp(path, STANDARD_INPUT) != 0 && access(path, F_OK) != 0 && errno == ENOENT)
        complain("waiting for %s to be recorded", path);
    replay_trace(&replayed, path, &wanted);
    watch_finish(&watch);
    require_process(&replayed, path, view.process);
    run_free(&replayed);
    return STATUS_FINE;
}

const struct command watch_cmd = {
    "watch", "follow a trace while it is being recorded",
    "usage: heapsake watch TRACE [OPTION]...\n"
    "\n"
    "Shows live bytes, the allocation rate, the current phase, and the top owners and call sites,\n"
    "from the start of the run until it ends. It only reads, so it cannot slow the program.\n"
    "Requests to a collector have the headers in OTEL_EXPORTER_OTLP_HEADERS.\n"
    "\n"
    "  --interval TIME  how often (1s)\n"
    "  --json           stream a line for each interval, phase, checkpoint and process\n"
    "  --otlp URL       also post to an OTLP/HTTP collector, such as http://localhost:4318\n"
    "  --wait TIME      how long to wait for a run that has not begun (10s)\n"
    "  --top N          how many processes, owners and sites (5); 0 shows all\n"
    "  --depth N        how many frames of each stack on the screen (2); 0 shows all\n"
    "  --process NAME   only the processes with this program name or pid\n",
    "  heapsake watch run.trace --interval 500ms\n", run};
