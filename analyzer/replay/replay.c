#include "replay/replay.h"

#include "base/units.h"
#include "replay/image.h"
#include "symbolizer/symbolizer.h"

static void take_status(struct replay *replay, const struct note *entry)
{
    replay->wait_status = (int)entry->numbers[1];
    replay->child_faults = entry->numbers[2];
    replay->last_name =
        entry->size ? names_from(&replay->run->names, entry->bytes, entry->size) : NULL;
}

static void take_modules(struct run *run, const struct note *slice)
{
    struct note note;
    for (struct entry_bytes bytes = entry_bytes_of(slice); entry_take_note(&bytes, &note);)
        if (note.type == NOTE_MODULE)
            stacks_add_module(&run->stacks, &note);
}

static void on_entry(void *context, const struct note *entry)
{
    struct replay *replay = context;
    struct run *run = replay->run;
    struct type_table *types = &run->type_evidence.types;
    if (entry->type == ENTRY_SYMBOL)
        replay_allows(replay, LIMIT_INLINE_DEPTH, stacks_add_symbol(&run->stacks, entry));
    else if (entry->type == ENTRY_ALIASES)
        stacks_add_aliases(&run->stacks, entry);
    else if (entry->type == ENTRY_GLOBAL)
        stacks_add_global(&run->stacks, entry);
    else if (entry->type == ENTRY_TYPE || entry->type == ENTRY_CALL)
        type_evidence_add(&run->type_evidence, entry);
    else if (entry->type == ENTRY_VARIABLE)
        root_evidence_add_variable(&run->root_evidence, types, entry);
    else if (entry->type == ENTRY_VTABLE)
        root_evidence_add_vtable(&run->root_evidence, types, entry);
    else if (entry->type == ENTRY_LOCALS)
        replay_allows(replay, LIMIT_LOCALS,
                      root_evidence_add_locals(&run->root_evidence, types, entry));
    else if (entry->type == ENTRY_LAUNCH)
        replay->launch = (struct launch){
            entry->numbers[0], .program = names_from(&run->names, entry->bytes, entry->size)};
    else if (entry->type == ENTRY_STATUS)
        take_status(replay, entry);
    else if (entry->type == ENTRY_KEYFRAME || entry->type == ENTRY_RESUME)
        keyframe_take(replay, entry);
    else if (entry->type == ENTRY_SLICE)
        take_modules(run, entry);
    else if (entry->type == ENTRY_STOPPED)
        replay_gap(replay, STOPPED_BY_CAP "%s", human_bytes(entry->numbers[0]).text,
                   names_from(&run->names, entry->bytes, entry->size));
}

static void on_gap(void *context, const char *reason, bool events_lost)
{
    struct replay *replay = context;
    replay_gap(replay, "%s", reason);
    if (events_lost)
        merge_damage(replay->merge);
}

struct sink replay_start(struct replay *replay, struct run *run,
                         const struct replay_options *options)
{
    enum {
        HISTORY_WHILE_FOLLOWING = 4
    };
    *run = (struct run){0};
    stacks_init(&run->stacks, &run->names);
    run->type_evidence.types.names = &run->names;
    *replay = (struct replay){run,
                              &options->question,
                              options->observer,
                              options->mask,
                              .history = options->following ? HISTORY_WHILE_FOLLOWING : 0,
                              .follows = options->following,
                              .emits_blocks = options->observer && options->observer->wants_blocks};
    replay->hiding = hiding_of(options->mask ? options->mask->terms : &options->question.hidden);
    replay->hiding.folding = options->question.folding;
    replay->kind_hiding.folding = options->question.kind_folding ?: options->question.folding;
    replay->merge = merge_new((struct merge_consumer){replay, image_begin, heap_apply, image_note,
                                                      image_end, .others = {on_entry, replay}});
    replay->passed = merge_limit(replay->merge);
    return merge_sink(replay->merge);
}

enum limit replay_finish(struct replay *replay)
{
    struct run *run = replay->run;
    enum limit passed = merge_finish(replay->merge);
    completeness_judge(replay);
    run->ns_per_stamp = run->ns_per_stamp ?: 1;
    run->launched_pid = replay->launch.pid;
    map_free(&replay->name_by_key);
    hiding_free(&replay->hiding);
    hiding_free(&replay->kind_hiding);
    array_free(&replay->keyframe);
    array_free(&replay->calls);
    return passed;
}

int run_load(struct run *run, const char *path, const struct replay_options *options,
             struct error *error)
{
    struct replay replay;
    struct symbolizer *symbolizer = symbolizer_new(replay_start(&replay, run, options));
    struct trace_reading reading = {symbolizer_sink(symbolizer),
                                    on_gap,
                                    &replay,
                                    options->on_progress,
                                    options->following,
                                    replay.passed,
                                    .copy = options->copy};
    /* A follower looks at the run whenever the reader is idle, so the two must keep in step. */
    int result = options->following ? trace_read(path, &reading, error)
                                    : read_ahead(&replay, path, &reading, error);
    symbolizer_free(symbolizer);
    enum limit passed = replay_finish(&replay);
    result = passed ? limit_explain(passed, path, error) : result;
    if (result < 0)
        run_free(run);
    return result;
}
