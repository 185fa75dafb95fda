/* What `explain` finds, for the page. Its types are in page/data/findings.js.
 *
 * The page's own replay serves as explain's first. The second makes a run of its own, so whatever
 * a finding refers to is looked up again in the page's. */
#include "base/short_name.h"
#include "format/hash.h"
#include "model/user_frame.h"
#include "output/explanation.h"
#include "output/heap_json.h"
#include "output/naming_text.h"
#include "output/resident_words.h"
#include "viewer/page.h"

enum {
    COMMAND_COLUMNS = 200
};

static bool is_same_image(const struct process *a, const struct process *b)
{
    return a->facts.pid == b->facts.pid && a->facts.start_stamp == b->facts.start_stamp;
}

/* The same image in the page's run, or null if it began after that was read. */
static const struct process *page_process(const struct run *page, const struct process *process)
{
    ARRAY_EACH (each, &page->processes)
        if (is_same_image(*each, process))
            return *each;
    return NULL;
}

static uint64_t frame_key(const struct frame *frame)
{
    return hash_number(map_pair(frame->module, frame->location_count)) ^ frame->address;
}

/* Two replays of a trace number its modules alike, but not its frames and stacks. */
static struct map index_frames(const struct stacks *stacks)
{
    struct map index = {0};
    for (size_t i = stacks->frames.count; i--;)
        *map_slot(&index, frame_key(&stacks->frames.items[i])) = i;
    return index;
}

/* Changes `*stack` to the page's number for it. The page lacks it if the trace has grown since. */
static bool find_in_page(const struct stacks *page, const struct map *page_frames,
                         const struct stacks *own, uint32_t *stack)
{
    ARRAY(uint32_t) frames = {0};
    for (; *stack >= STACK_FIRST; *stack = own->nodes.items[*stack].parent)
        array_push(&frames, own->nodes.items[*stack].frame);
    bool found = true;
    while (found && frames.count) {
        const struct frame *frame = &own->frames.items[frames.items[--frames.count]];
        found = (*stack = stacks_find(page, *stack, map_get(page_frames, frame_key(frame))));
    }
    array_free(&frames);
    return found;
}

/* The page knows a checkpoint by its time. Returns the page's own, or null. */
static const struct checkpoint *put_checkpoint(json_object *object, const struct run *page,
                                               const struct process *process,
                                               const struct checkpoint *checkpoint)
{
    const struct process *known = page_process(page, process);
    const struct checkpoint *same =
        known && checkpoint ? array_find(&known->checkpoints, stamp, checkpoint->stamp) : NULL;
    if (same)
        json_put_number(object, "checkpoint_ns", run_time(page, same->stamp));
    return same;
}

/* The row of a checkpoint's types that has a finding's blocks, or null. Where the finding names the
 * object of a smart pointer, that row is the control block's. */
static const char *listed_type(const struct checkpoint *checkpoint, const struct symptom *symptom)
{
    const char *type = symptom->cycle    ? symptom->cycle->steps.items->type
                       : symptom->member ? array_last(&symptom->chain->steps)->type
                                         : symptom->type;
    ARRAY_EACH (share, &checkpoint->types)
        if (type && share->name && strcmp(share->name, type) == 0)
            return type;
    return NULL;
}

/* Whether it is a fragmentation whose line has live blocks that keep pages resident. */
static bool holds_pages(const struct symptom *symptom)
{
    return symptom->kind == SYMPTOM_FRAGMENTATION && symptom->role != SITE_FILLED;
}

/* Whether it is a holder that was largest where its process was cut short. */
static bool is_at_end(const struct symptom *symptom)
{
    return symptom->stamp > symptom->process->last_stamp;
}

/* The figure by which the flame graph shows a finding best, among those that its site has. */
static const char *choose_figure(const struct run *page, const struct process *process,
                                 const struct symptom *symptom, uint32_t stack)
{
    const struct site *site = array_find(&process->sites, stack, stack);
    if (!site || symptom->kind == SYMPTOM_MAPPINGS || symptom->kind == SYMPTOM_THREADS)
        return NULL;
    const struct tally *tally = &site->tally;
    if (symptom->kind == SYMPTOM_CHURN)
        return "temporary";
    if (holds_pages(symptom) || is_at_end(symptom))
        return tally->live.bytes ? "unfreed_bytes" : NULL;
    bool at_peak = tally->at_peak.bytes && !run_dropped(page, process->peak_stamp);
    if (symptom->kind == SYMPTOM_SPIKE)
        return symptom->is_peak && at_peak ? "bytes_at_peak" : "allocated_bytes";
    if (symptom->kind == SYMPTOM_FRAGMENTATION && at_peak)
        return "bytes_at_peak";
    /* What is lost or grows is largest at the end, unless the program frees it all as it exits. */
    bool prefers_end = symptom->kind <= SYMPTOM_CYCLE || tally->live.bytes > tally->at_peak.bytes;
    if (tally->live.bytes && (prefers_end || !at_peak))
        return "unfreed_bytes";
    return at_peak ? "bytes_at_peak" : "allocated_bytes";
}

/* The one phase in which all of a finding's lost blocks were allocated, or null. */
static const char *phase_of_loss(const struct stacks *stacks, const struct symptom *symptom)
{
    const struct leaks *lost = &symptom->checkpoint->lost;
    uint32_t cycle = symptom->cycle ? symptom->cycle - lost->cycles.items + 1 : 0;
    uint64_t line = user_frame_key(stacks, symptom->stack);
    const char *path = NULL;
    ARRAY_EACH (route, &lost->own.routes) {
        if (route->cycle != cycle || (!cycle && user_frame_key(stacks, route->head_stack) != line))
            continue;
        const struct phase *phase = process_phase(symptom->process, route->phase);
        if (!phase || (path && path != phase->path))
            return NULL;
        path = phase->path;
    }
    return path;
}

static const char *choose_phase(const struct run *run, const struct symptom *symptom)
{
    if (symptom->kind <= SYMPTOM_CYCLE)
        return phase_of_loss(&run->stacks, symptom);
    const struct process *process = symptom->process;
    return symptom->is_peak && process->peak_phase
               ? process_phase(process, process->peak_phase)->path
               : NULL;
}

/* When a finding's blocks were live, which the peak may have missed: a holder's own moment, or else
 * the pause of the checkpoint that saw them. */
static void put_sighting(json_object *object, const struct run *page, const struct symptom *symptom)
{
    const struct checkpoint *checkpoint = symptom->checkpoint;
    uint64_t from = symptom->stamp, to = from;
    if (from ? checkpoint && checkpoint->stamp == from
             : (symptom->member && !symptom->is_peak) || holds_pages(symptom)) {
        from = checkpoint->stamp;
        to = checkpoint->end_stamp;
    }
    if (!from || is_at_end(symptom) || run_dropped(page, from))
        return;
    json_object *span = json_put_array(object, "seen");
    json_put_number(span, NULL, run_time(page, from));
    json_put_number(span, NULL, run_time(page, to));
}

/* Where in the page a finding can be seen. */
static void add_places(json_object *object, const struct run *page, const struct map *page_frames,
                       const struct run *run, const struct symptom *symptom)
{
    const struct process *process = page_process(page, symptom->process);
    const struct checkpoint *checkpoint =
        put_checkpoint(object, page, symptom->process, symptom->checkpoint);
    json_put_text(object, "listed_type", checkpoint ? listed_type(checkpoint, symptom) : NULL);
    uint32_t stack = symptom->stack;
    if (!process || !find_in_page(&page->stacks, page_frames, &run->stacks, &stack))
        return;
    if (page->processes.count > 1)
        json_put_owned(object, "process_key", run_process_key(page, process));
    json_add_stack(&(struct json_writer){page, .for_page = true}, json_put_object(object, "site"),
                   stack);
    json_put_text(object, "figure", choose_figure(page, process, symptom, stack));
    put_sighting(object, page, symptom);
    json_put_text(object, "phase", choose_phase(run, symptom));
}

static void add_finding(json_object *object, const struct run *page, const struct map *page_frames,
                        const struct explanation_view *view, const struct symptom *symptom)
{
    const struct run *run = &view->explanation->run;
    json_put_text(object, "kind", symptom_names[symptom->kind]);
    json_put_number(object, "bytes", symptom->bytes);
    json_put_bool(object, "estimated", symptom->is_estimate || symptom_is_sampled(symptom));
    json_put_owned(object, "process", describe_symptom_process(view, symptom));
    json_put_owned(object, "text", describe_symptom(run, symptom));
    json_put_text(object, "type", symptom->type);
    json_put_owned(object, "short_type", symptom->type ? short_type_name(symptom->type) : NULL);
    CLEANUP(word_list_free) word_list path = describe_symptom_path(run, symptom);
    json_put_texts(object, "path", &path);
    json_put_owned(object, "line", describe_symptom_line(run, symptom));
    json_object *advice = json_put_array(object, "advice");
    if (symptom->kind == SYMPTOM_FRAGMENTATION)
        ARRAY_EACH (remedy, &symptom->checkpoint->resident.remedies)
            json_put_owned(advice, NULL, describe_remedy(run, remedy));
    json_put_owned(object, "command", describe_next_command(view, symptom));
    add_places(object, page, page_frames, run, symptom);
}

static void put_summary(json_object *document, const struct run *page,
                        const struct explanation_view *view)
{
    CLEANUP(summary_words_free)
    struct summary_words words = describe_summary(view, COMMAND_COLUMNS);
    if (!words.process)
        return;
    json_object *object = json_put_object(document, "summary");
    json_put_text(object, "title", words.title);
    json_put_text(object, "live_at_end", words.live_at_end);
    json_put_texts(object, "last_holders", &words.last_holders);
    json_put_text(object, "peaks", words.peaks);
    json_put_text(object, "rss", words.rss);
    put_checkpoint(object, page, words.process, words.checkpoint);
}

static void add_explanation(json_object *document, const struct page_source *source,
                            const struct explanation *explanation)
{
    const struct run *page = source->history->run;
    struct explanation_view view = {explanation, source->is_piped ? "TRACE" : source->path,
                                    .top = source->top};
    put_summary(document, page, &view);
    json_object *findings = json_put_array(document, "findings");
    CLEANUP(map_free) struct map frames = index_frames(&page->stacks);
    size_t shown = shown_of(explanation->symptoms.count, view.top);
    for (size_t i = 0; i < shown; i++)
        add_finding(json_put_object(findings, NULL), page, &frames, &view,
                    &explanation->symptoms.items[i]);
    json_put_number(document, "left_out", explanation->symptoms.count - shown);
    CLEANUP(word_list_free) word_list limits = describe_limits(&view);
    CLEANUP(word_list_free) word_list hints = describe_naming_hints(&explanation->run, NULL);
    json_put_text(document, "if_none", describe_no_symptoms(&limits));
    json_put_texts(document, "notes", &limits);
    json_put_texts(document, "hints", &hints);
}

enum likeness {
    RUN_SAME,
    RUN_GROWN,
    RUN_OTHER
};

static enum likeness compare_runs(const struct run *before, const struct run *after)
{
    size_t found = 0;
    bool has_grown = after->processes.count > before->processes.count;
    ARRAY_EACH (process, &after->processes) {
        if (found == before->processes.count ||
            !is_same_image(before->processes.items[found], *process))
            continue;
        uint64_t known_until = before->processes.items[found++]->last_stamp;
        if ((*process)->last_stamp < known_until)
            return RUN_OTHER;
        has_grown |= (*process)->last_stamp > known_until;
    }
    if (found < before->processes.count || (has_grown && run_complete(before)))
        return RUN_OTHER;
    return has_grown ? RUN_GROWN : RUN_SAME;
}

/* Returns the likeness of the trace to what the page has read of it, or a negative number. */
static int explain_for_page(struct explanation *explanation, const struct page_source *source,
                            struct error *error)
{
    const struct run *page = source->history->run;
    struct replay_options options = {source->served ? NULL : progress_of_reading,
                                     .copy = source->copy};
    *explanation = (struct explanation){0};
    if (source->is_piped && !source->copy)
        return fail(error,
                    "a pipe can be read only once, and no copy of it could be made in TMPDIR");
    if (explain_replayed(explanation, page, source->lock, source->path, options, error) < 0)
        return -1;
    enum likeness likeness = compare_runs(page, &explanation->run);
    if (likeness == RUN_OTHER)
        return fail(error, "%s has changed since the page was made from it", source->path);
    if (likeness == RUN_SAME)
        return RUN_SAME;
    /* The plan was for a shorter run. */
    CLEANUP(explanation_free) struct explanation first = *explanation;
    return explain_replayed(explanation, &first.run, source->lock, source->path, options, error)
               ?: RUN_GROWN;
}

json_object *findings_document(const struct page_source *source)
{
    json_object *document = json_new_object();
    CLEANUP(explanation_free) struct explanation explanation;
    struct error error;
    int likeness = explain_for_page(&explanation, source, &error);
    if (!source->served)
        progress_show(NULL);
    if (likeness < 0) {
        json_put_text(document, "error", error.message);
        return document;
    }
    json_put_bool(document, "has_grown", likeness == RUN_GROWN);
    add_explanation(document, source, &explanation);
    return document;
}
