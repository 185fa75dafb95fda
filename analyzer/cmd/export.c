#include "export/export.h"

#include "cmd/filtering.h"
#include "cmd/output_file.h"
#include "export/otlp_request.h"
#include "output/words.h"

static const struct export_format *const formats[] = {
    &pprof_format, &folded_format, &massif_format, &trace_event_format, &csv_format, &otlp_format};

struct request {
    struct export export;
    const struct export_format *format;
    const char *output;
    filter terms;
};

static void parse(int argc, char **argv, struct request *request)
{
    static const char *const moments[] = {[MOMENT_PEAK] = "peak", [MOMENT_END] = "end"};
    const char *names[COUNT_OF(formats)];
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        names[i] = formats[i]->name;
    struct export *export = &request->export;
    const char *process = NULL, *owner = NULL, *phase = NULL;
    size_t format = 0, moment = MOMENT_PEAK, metric = METRIC_INUSE_SPACE, signal = 0;
    bool has_format = false, has_moment = false, has_metric = false, has_signal = false;
    const struct command_option options[] = {
        {"format", .count = &format, CHOICES(names), .given = &has_format},
        {"output", 'o', .text = &request->output},
        {"process", .text = &process},
        {"owner", .text = &owner},
        {"phase", .text = &phase},
        {"at", .count = &moment, CHOICES(moments), .given = &has_moment},
        {"checkpoint", .text = &export->checkpoint},
        {"metric", .count = &metric, CHOICES(metric_names), .given = &has_metric},
        {"signal", .count = &signal, CHOICES(otlp_signal_names), .given = &has_signal},
        FILTER_OPTIONS(&request->terms),
        {0},
    };
    parse_options(argc, argv, options, false);
    if (!has_format)
        wrong_usage("export needs --format pprof, folded, massif, trace-event, csv or otlp");
    request->format = formats[format];
    if (request->format->missing)
        give_up("%s", request->format->missing);
    unsigned takes = request->format->options;
    if ((has_moment || export->checkpoint) && !(takes & TAKES_MOMENT))
        wrong_usage("the format %s has no use for --at or --checkpoint", names[format]);
    if (has_metric && !(takes & TAKES_METRIC))
        wrong_usage("the format %s has no use for --metric", names[format]);
    if (has_signal && !(takes & TAKES_SIGNAL))
        wrong_usage("the format %s has no use for --signal", names[format]);
    if (export->checkpoint && has_moment)
        wrong_usage("export takes --at or --checkpoint, not both");

    filter_set(&export->scope, FILTER_PROCESS, process);
    filter_set(&export->scope, FILTER_OWNER, owner);
    filter_set(&export->scope, FILTER_DURING, phase);
    export->metric = metric;
    export->signal = has_signal ? otlp_signal_names[signal] : NULL;
    export->moment = export->checkpoint ? MOMENT_CHECKPOINT : moment;
    if (request->terms.count && export->moment == MOMENT_PEAK && !phase && takes & TAKES_MOMENT)
        export->moment = MOMENT_UNFILTERED_PEAK;
}

/* An empty export would pass for a program that allocates nothing. */
static bool has_selection(const struct export *export)
{
    ARRAY_EACH (process, &export->run->processes) {
        bool found = !export->checkpoint;
        ARRAY_EACH (checkpoint, &(*process)->checkpoints)
            found = found || (checkpoint_matches(checkpoint, export->checkpoint) &&
                              filter_takes_moment(&export->scope, export->run, checkpoint->phase));
        if (found && filter_fits(&export->scope, *process))
            return true;
    }
    return false;
}

static void complain_of_selection(const char *trace, const struct export *export)
{
    const char *const names[][2] = {{"process", filter_text(&export->scope, FILTER_PROCESS)},
                                    {"phase", filter_text(&export->scope, FILTER_DURING)},
                                    {"owner", filter_text(&export->scope, FILTER_OWNER)},
                                    {"checkpoint", export->checkpoint}};
    AUTO_FREE char *list = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!names[i][1])
            continue;
        AUTO_FREE char *before = list;
        list = format_string("%s%s%s \"%s\"", before ?: "", before ? " with the " : "", names[i][0],
                             names[i][1]);
    }

    struct hint hint =
        HINT_FROM_RUN(export->run, [NAME_OF_PROCESS] = names[0][1], [NAME_OF_PHASE] = names[1][1],
                      [NAME_OF_OWNER] = names[2][1], [NAME_OF_CHECKPOINT] = export->checkpoint);
    complain("%s has no %s; `heapsake report` lists what it has%s", trace, list ?: "process",
             hint.text);
}

/* Of the events that a capped trace lacks, it has the sums by site, and nothing else. */
static void explain_dropped(const char *trace, struct request *request)
{
    struct export *export = &request->export;
    bool is_dropped = false;
    ARRAY_EACH (process, &export->run->processes)
        ARRAY_EACH (checkpoint, &(*process)->checkpoints)
            if (export->checkpoint && checkpoint_matches(checkpoint, export->checkpoint) &&
                filter_takes_process(&export->scope, *process))
                is_dropped = run_dropped(export->run, checkpoint->stamp);
    CLEANUP(word_list_free) word_list texts = describe_dropped(export->run);
    if (is_dropped) {
        complain(
            "%s lacks the events before checkpoint %s: %s; `heapsake report` shows what it has",
            trace, export->checkpoint, texts.items[0]);
        exit(STATUS_NO_VERDICT);
    }
    export->adds_dropped =
        request->format != &massif_format && request->format->options & TAKES_MOMENT &&
        !filter_picks_blocks(&export->scope) && !filter_picks_blocks(&request->terms);
    complain("%s; %s", texts.items[0],
             export->adds_dropped ? "they count by call site, with no phase or owner"
                                  : "this export has only what came after them");
}

static int run(int argc, char **argv)
{
    struct run replayed;
    struct request request = {.export.run = &replayed};
    struct export *export = &request.export;
    parse(argc, argv, &request);
    const char *trace = trace_operand(argc, argv);
    spare_input(request.output, trace, "trace");
    export->out = output_file_open(request.output, request.format->binary);

    struct replay_options wanted = {
        export->out == stdout ? NULL : progress_of_reading, .question.top = 1,
        .observer = &(struct observer){request.format->on_event, export, .wants_blocks = true}};
    load_filtered(&replayed, trace, wanted, &request.terms,
                  filter_text(&export->scope, FILTER_PROCESS));
    ARRAY_EACH (gap, &replayed.gaps)
        complain("the trace is incomplete: %s", *gap);
    bool sampled = false;
    ARRAY_EACH (each, &replayed.processes)
        sampled |= (*each)->sample_bytes != 0;
    if (sampled)
        complain("the figures of %s are estimates from a sample", trace);
    if (!has_selection(export)) {
        complain_of_selection(trace, export);
        exit(STATUS_NO_VERDICT);
    }
    if (replayed.dropped.max_bytes)
        explain_dropped(trace, &request);
    if (!request.format->finish(export))
        give_up("cannot write %s: %m", request.output ?: "the output");
    output_file_close(export->out, request.output);
    if (export->warning)
        warn_of("%s", export->warning);
    run_free(&replayed);
    filter_free(&request.terms);
    filter_free(&export->scope);
    return STATUS_FINE;
}

const struct command export_cmd = {
    "export", "write a trace as pprof, folded stacks, massif, trace events, CSV or OTLP",
    "usage: heapsake export TRACE --format FORMAT [-o FILE] [OPTION]...\n"
    "\n"
    "Writes a trace, or a part of it, in the format of another tool.\n"
    "\n"
    "  --format pprof        a gzipped profile, for `go tool pprof`, Pyroscope and Parca\n"
    "  --format folded       stacks, for flamegraph.pl and speedscope\n"
    "  --format massif       for ms_print and massif-visualizer\n"
    "  --format trace-event  phases and gauges over time, for Perfetto\n"
    "  --format csv          a row for each block\n"
    "  --format otlp         spans and metrics, as OTLP/JSON\n"
    "  -o, --output FILE     where to write it (stdout)\n"
    "\n"
    "  --process NAME        only the processes with this program name or pid\n"
    "  --phase PATH          only the time in which this phase is open\n"
    "  --owner NAME          only this owner's blocks\n"
    "\n"
    "For pprof and folded:\n"
    "  --at peak|end         when to take what is in use (peak)\n"
    "  --checkpoint NAME     or at this checkpoint\n"
    "  --metric inuse_space|inuse_objects|alloc_space|alloc_objects\n"
    "                        the figure of each stack, or in pprof the first shown (inuse_space)\n"
    "\n"
    "For otlp:\n"
    "  --signal traces|metrics\n"
    "                        write only these\n" FILTER_HELP,
    "  heapsake export run.trace --format pprof -o heap.pb.gz\n"
    "  heapsake export run.trace --format folded --metric alloc_space --phase load\n",
    run};
