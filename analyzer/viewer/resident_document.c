/* The RSS at each checkpoint, for the page. Its types are in page/data/resident.js. */
#include "output/heap_json.h"
#include "output/resident_words.h"
#include "viewer/page.h"

enum {
    /* Past so many, a file has pages and sites only for each process's most telling checkpoint. */
    WHOLE_IN_FILE_MAX = 300
};

static int by_bytes(const void *first, const void *second)
{
    const struct resident_mapping *a = first, *b = second;
    return COMPARE(b->bytes, a->bytes) ?: COMPARE(a->stack, b->stack);
}

static void put_mappings(struct json_writer *writer, json_object *parent,
                         const struct resident *resident, size_t top)
{
    ARRAY(struct resident_mapping) sorted = {0};
    ARRAY_EACH (mapping, &resident->mappings)
        if (mapping->bytes)
            array_push(&sorted, *mapping);
    array_sort(&sorted, by_bytes);
    json_object *list = json_put_array(parent, "mappings");
    for (size_t i = 0; i < shown_of(sorted.count, top); i++) {
        json_object *item = json_put_object(list, NULL);
        json_put_number(item, "bytes", sorted.items[i].bytes);
        json_add_stack(writer, item, sorted.items[i].stack);
    }
    array_free(&sorted);
}

/* Null unless a notable part of the live blocks is not in RAM. */
static char *describe_absent_blocks(const struct checkpoint *checkpoint)
{
    uint64_t live = checkpoint->live.bytes, resident = checkpoint->resident.parts[PART_LIVE];
    if (live - MIN(live, resident) < MAX(live / 10, 1 << 20))
        return NULL;
    return format_string("the live blocks come to %s, of which only %s is resident: the other "
                         "pages were never written, or are swapped out",
                         human_bytes(live).text, human_bytes(resident).text);
}

/* Null unless the RSS was notably higher at some time than at any checkpoint. */
static char *describe_missed_peak(const struct process *process)
{
    uint64_t seen = 0, peak = process->totals.peak_rss_bytes;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        raise_to(&seen, checkpoint->resident.total_bytes);
    if (peak - MIN(peak, seen) < MAX(seen / 4, RESIDENT_NOTABLE_BYTES))
        return NULL;
    return format_string("the RSS peaked at %s, but no checkpoint saw more than %s. To have one "
                         "nearer the peak, record with --checkpoint-on-growth 10",
                         human_bytes(peak).text, human_bytes(seen).text);
}

static const char *why_no_pages(const struct process *process, const struct resident *resident)
{
    if (resident->occupancy.cell_count)
        return NULL;
    if (process_was_attached(process))
        return "This is unknown after an attach: what looks free may be a block from before it. So "
               "free bytes count as unexplained";
    return resident->unlisted_bytes
               ? "This is unknown: the kernel would not tell the process which pages are resident"
               : "The heap has no resident page";
}

static json_object *division_json(struct json_writer *writer, const struct process *process,
                                  const struct checkpoint *checkpoint, size_t top, bool is_whole)
{
    struct resident shown = checkpoint->resident, *resident = &shown;
    if (!is_whole) {
        shown.occupancy = (struct occupancy){0};
        shown.pinning_sites.count = shown.mappings.count = 0;
    }
    json_object *object = json_new_object();
    json_put_number(object, "time_ns", run_time(writer->run, checkpoint->stamp));
    json_put_resident(writer, object, resident);
    put_mappings(writer, object, resident, top);
    json_put_owned(object, "largest_parts", describe_largest_parts(resident));
    json_put_owned(object, "unexplained", describe_unexplained(process, resident));
    json_put_owned(object, "absent_blocks", describe_absent_blocks(checkpoint));
    json_put_owned(object, "topmost_site", describe_topmost_site(writer->run, resident));
    json_put_text(object, "why_no_pages",
                  is_whole ? why_no_pages(process, resident)
                           : "To stay small, this file lacks the pages and call sites of this "
                             "checkpoint. heapsake view has them, as does a file with --top 0");
    return object;
}

static char *describe_why_unknown(const struct run *run)
{
    const struct process *process = run_main_process(run, NULL);
    if (process && process->sample_bytes)
        return format_string("A sampled trace has no checkpoints. Record with --checkpoint-auto in "
                             "place of --sample");
    if (!process || !process->checkpoints.count)
        return format_string("The trace has no checkpoint. Record with --checkpoint-auto for some "
                             "during the run, or with --scan for one at exit");
    const struct checkpoint *last = array_last(&process->checkpoints);
    if (last->error)
        return format_string("Its checkpoints failed: %s", checkpoint_error(last));
    return format_string("An older heapsake recorded this trace. Record it again, with "
                         "--checkpoint-auto");
}

static void put_parts(json_object *document)
{
    json_object *list = json_put_array(document, "parts");
    for (enum resident_part part = 0; part < RESIDENT_PARTS; part++) {
        json_object *item = json_put_object(list, NULL);
        json_put_text(item, "key", part_words[part].key);
        json_put_text(item, "title", part_words[part].title);
        json_put_text(item, "meaning", part_words[part].meaning);
    }
}

static void add_process(struct json_writer *writer, json_object *object,
                        const struct process *process, const struct page_source *source,
                        size_t *count)
{
    const struct checkpoint *asked =
        source->checkpoint ? process_resident_checkpoint(process, source->checkpoint) : NULL;
    const struct checkpoint *first = asked ?: process_resident_checkpoint(process, NULL);
    json_put_owned(object, "key", run_process_key(writer->run, process));
    json_put_text(object, "name", process_name(process));
    json_put_bool(object, "asked", asked);
    json_put_number(object, "first_ns", run_time(writer->run, first->stamp));
    json_put_owned(object, "missed_peak", describe_missed_peak(process));
    json_object *list = json_put_array(object, "divisions");
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        if (!checkpoint->resident.total_bytes)
            continue;
        bool is_whole =
            ++*count <= WHOLE_IN_FILE_MAX || checkpoint == first || source->served || !source->top;
        json_put(list, NULL,
                 json_sealed(division_json(writer, process, checkpoint, source->top, is_whole)));
    }
}

json_object *resident_document(const struct page_source *source)
{
    const struct run *run = source->history->run;
    ARRAY(const struct process *) known = {0};
    ARRAY_EACH (process, &run->processes)
        if (process_resident_checkpoint(*process, NULL))
            array_push(&known, *process);
    array_sort(&known, processes_by_interest);

    CLEANUP(json_writer_free) struct json_writer writer = {.run = run, .for_page = true};
    json_object *document = json_new_object(), *processes = json_put_array(document, "processes");
    size_t count = 0;
    ARRAY_EACH (process, &known)
        add_process(&writer, json_put_object(processes, NULL), *process, source, &count);
    put_parts(document);
    json_put_owned(document, "why_unknown", known.count ? NULL : describe_why_unknown(run));
    array_free(&known);
    return document;
}
