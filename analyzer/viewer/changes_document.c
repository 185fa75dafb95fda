/* What the tab Changes compares. Its types are in page/data/changes.js. */
#include "model/user_frame.h"
#include "output/comparison.h"
#include "output/heap_json.h"
#include "output/words.h"
#include "viewer/code_document.h"

static void add_moment(json_object *list, const struct run *run, const struct process *process,
                       const struct live_moment *moment)
{
    json_object *object = json_put_object(list, NULL);
    json_put_number(object, "end", moment->end);
    if (process->marks.count) {
        const struct mark *mark = &process->marks.list.items[moment->index];
        json_put_owned(object, "label", describe_mark(process, mark));
        json_put_number(object, "time_ns", run_time(run, mark->stamp));
        json_put_bool(object, "is_edge", mark->kind == MARK_START || mark->kind == MARK_END);
    } else {
        const struct checkpoint *checkpoint = &process->checkpoints.items[moment->index];
        json_put_owned(object, "label", describe_checkpoint(process, checkpoint));
        json_put_number(object, "time_ns", run_time(run, checkpoint->stamp));
        json_put_bool(object, "is_edge", checkpoint_is_final(checkpoint));
    }
}

static void add_changes(json_object *object, const struct live_log *log)
{
    json_object *bytes = json_new_array(), *blocks = json_new_array();
    ARRAY_EACH (change, &log->changes) {
        json_put_signed(bytes, NULL, (int64_t)change->added.bytes);
        json_put_signed(blocks, NULL, (int64_t)change->added.blocks);
    }
    json_put_column(object, "site", i, log->changes.count, log->changes.items[i].site);
    json_put(object, "bytes", json_sealed(bytes));
    json_put(object, "blocks", json_sealed(blocks));
}

static json_object *series_json(const struct run *run, const struct process *process,
                                const struct live_log *log, bool is_main)
{
    json_object *object = json_new_object(), *moments = json_put_array(object, "moments");
    json_put_owned(object, "process", run_process_key(run, process));
    json_put_bool(object, "is_main", is_main);
    json_put_owned(object, "sampling", describe_sampling(process));
    uint64_t taken =
        process->marks.count ?: process->checkpoints.count + process->dropped_checkpoints;
    json_put_number(object, "left_out", taken - log->moments.count);
    ARRAY_EACH (moment, &log->moments)
        add_moment(moments, run, process, moment);
    json_object *sites = json_put_object(object, "sites");
    const struct live_site *site = log->sites.items;
    json_put_column(sites, "stack", i, log->sites.count, site[i].stack);
    json_put_column(sites, "user_frame", i, log->sites.count,
                    user_frame(&run->stacks, site[i].stack).index);
    add_changes(json_put_object(object, "changes"), log);
    return json_sealed(object);
}

static void add_series(json_object *list, const struct history *history)
{
    const struct process *main_process = run_main_process(history->run, NULL);
    for (size_t i = 0; i < history->processes.count; i++) {
        const struct process *process = history->processes.items[i];
        CLEANUP(live_log_free) struct live_log marks = live_log_of_marks(&process->marks);
        if (marks.moments.count > 2) /* more than the start and the end */
            json_put(list, NULL,
                     series_json(history->run, process, &marks, process == main_process));
        else if (i < history->checkpoint_logs.count &&
                 history->checkpoint_logs.items[i].moments.count > 1)
            json_put(list, NULL,
                     series_json(history->run, process, &history->checkpoint_logs.items[i],
                                 process == main_process));
    }
}

static void add_side(json_object *object, const struct compared_trace *trace,
                     const struct comparison *comparison, enum side side)
{
    json_put_text(object, "path", trace->path);
    json_put_text(object, "process", process_name(trace->process));
    json_put_number(object, "processes", trace->run->processes.count);
    json_put_bool(object, "sampled", trace->process->sample_bytes);
    json_put_bool(object, "stacks", !trace->process->no_stacks);
    json_object *sites = json_put_object(object, "sites");
    const struct site_change *site = comparison->sites.items;
    size_t count = comparison->sites.count;
    json_put_column(sites, "allocations", i, count, site[i].sides[side].allocated.blocks);
    json_put_column(sites, "allocated_bytes", i, count, site[i].sides[side].allocated.bytes);
    json_put_column(sites, "bytes_at_peak", i, count, site[i].sides[side].at_peak.bytes);
    json_put_column(sites, "unfreed_bytes", i, count, site[i].sides[side].live.bytes);
    json_put_column(sites, "temporary", i, count, site[i].sides[side].short_lived);
}

/* For each module, the one function that its frames with no name count as. */
static void add_unnamed(json_object *list, const struct stacks *stacks)
{
    ARRAY_EACH (module, &stacks->modules) {
        const char *name = module->name ?: "";
        int length = (int)library_name_length(name);
        json_object *pair = json_put_array(list, NULL);
        json_put_text(pair, NULL, name);
        json_put_owned(pair, NULL,
                       length ? format_string("(unnamed code in %.*s)", length, name)
                              : format_string("(unnamed code)"));
    }
}

static void add_traces(json_object *object, const struct compared_trace traces[SIDES])
{
    CLEANUP(comparison_free) struct comparison comparison = {0};
    comparison_doubt_traces(&comparison, traces, NULL);
    comparison_match_sites(&comparison, traces);
    json_put_texts(object, "doubts", &comparison.doubts);
    json_put_texts(object, "weaknesses", &comparison.weaknesses);
    json_object *sides = json_put_array(object, "sides"),
                *unnamed = json_put_array(object, "unnamed");
    for (enum side side = 0; side < SIDES; side++) {
        add_side(json_put_object(sides, NULL), &traces[side], &comparison, side);
        add_unnamed(unnamed, &traces[side].run->stacks);
    }
    json_object *sites = json_put_object(object, "sites");
    const struct site_change *site = comparison.sites.items;
    size_t count = comparison.sites.count;
    json_put_column(sites, "in_base", i, count, site[i].run == traces[BASELINE].run);
    json_put_column(sites, "stack", i, count, site[i].stack);
    json_put_column(sites, "user_frame", i, count,
                    user_frame(&site[i].run->stacks, site[i].stack).index);
    add_code(json_put_object(object, "base_code"), traces[BASELINE].run);
}

static struct compared_trace main_process_of(const struct history *history, const char *path)
{
    return (struct compared_trace){path, history->run, run_main_process(history->run, NULL)};
}

json_object *changes_document(const struct page_source *source)
{
    json_object *document = json_new_object();
    add_series(json_put_array(document, "series"), source->history);
    if (!source->base)
        return document;
    const struct compared_trace traces[SIDES] = {main_process_of(source->base, source->base_path),
                                                 main_process_of(source->history, source->path)};
    if (traces[BASELINE].process && traces[CANDIDATE].process)
        add_traces(json_put_object(document, "traces"), traces);
    else
        json_put_text(document, "empty_trace", traces[traces[BASELINE].process != NULL].path);
    return document;
}
