#include "symbolizer/renaming.h"

#include "base/text.h"
#include "symbolizer/name_entries.h"
#include "symbolizer/symbolizer.h"
#include "trace/reader.h"
#include "trace/unpack.h"
#include "trace/writer.h"

enum {
    COMPRESSION_LEVEL = 3
};

struct renamer {
    struct renaming *result;
    struct symbolizer *symbolizer;
    struct name_entries old, fresh;
    uint32_t version; /* the copy keeps it, since its keyframe and packed entries are the same */
    bool is_packed, has_keyframe;
    struct jumps jumps;
    struct map outcome_by_key;
    struct trace_writer writer;
    bool lacks_end;
    bool was_shortened; /* for the first time, between the two readings */
};

static bool is_dictionary(const struct note *entry)
{
    return entry->type == ENTRY_SLICE && entry->numbers[SLICE_KIND] == LANE_DICTIONARY;
}

static void survey_packed(struct renamer *renamer, const struct note *entry)
{
    AUTO_FREE struct unpacking *unpacking = allocate(1, sizeof *unpacking);
    struct event event;
    struct note note;
    unpack_start(unpacking, entry, &renamer->jumps);
    while (unpacking->cursor < unpacking->end && unpack_next(unpacking, &event, &note))
        if (event.record.kind == RECORD_NOTE)
            symbolizer_take_note(renamer->symbolizer, &note);
}

/* The symbolizer sees none of the names that the trace has, and so works them all out anew. */
static void survey(void *context, const struct note *entry)
{
    struct renamer *renamer = context;
    struct sink sink = is_dictionary(entry) ? symbolizer_sink(renamer->symbolizer)
                                            : name_entries_sink(&renamer->old);
    sink.put(sink.context, entry);
    if (entry->type == ENTRY_PACKED)
        survey_packed(renamer, entry);
    else if (entry->type == ENTRY_JUMPS)
        jumps_take(&renamer->jumps, entry);
    renamer->is_packed |= entry->type == ENTRY_PACKED;
    renamer->has_keyframe |= entry->type == ENTRY_RESUME;
}

static void note_gap(void *context, const char *reason, bool events_lost)
{
    (void)events_lost;
    struct renaming *result = ((struct renamer *)context)->result;
    result->gap = result->gap ?: format_string("%s", reason);
}

static struct module_outcome *outcome_of(struct renamer *renamer, uint64_t key)
{
    return array_keyed(&renamer->result->modules, &renamer->outcome_by_key, key);
}

static void mark_if_whole(void *context, uint64_t key, const struct module_identity *identity,
                          struct symbol_file *file)
{
    (void)identity;
    struct symbol_sources sources = file ? symbol_file_sources(file) : (struct symbol_sources){0};
    if (sources.binary && !sources.lacks_shared_dwarf && !sources.missing_split_units)
        name_entries_mark_whole(&((struct renamer *)context)->fresh, key);
}

static void describe_outcome(void *context, uint64_t key, const struct module_identity *identity,
                             struct symbol_file *file)
{
    struct renamer *renamer = context;
    if (!map_get(&renamer->outcome_by_key, key))
        return;
    struct module_outcome *outcome = outcome_of(renamer, key);
    outcome->path = text_from_bytes(identity->path, strlen(identity->path));
    outcome->build_id = text_in_hex(identity->build_id, identity->build_id_size);
    if (!file)
        return;
    struct symbol_sources sources = symbol_file_sources(file);
    if (name_entries_fresh_leads(&renamer->old, &renamer->fresh, key))
        outcome->source = text_from_bytes(sources.names, strlen(sources.names));
    outcome->has_binary = sources.binary;
    outcome->has_dwarf = sources.has_dwarf;
    outcome->lacks_shared_dwarf = sources.lacks_shared_dwarf;
    outcome->missing_split_units = sources.missing_split_units;
}

static void put_name(void *context, const struct note *entry)
{
    struct renamer *renamer = context;
    trace_writer_fit(&renamer->writer, entry);
    renamer->result->wants_types |= entry->type == ENTRY_GLOBAL;
    if (entry->type != ENTRY_SYMBOL ||
        symbolizer_needs_no_file(renamer->symbolizer, entry->numbers[0]))
        return;
    struct module_outcome *outcome = outcome_of(renamer, entry->numbers[0]);
    struct symbol_counts counts = symbol_entry_count(entry);
    outcome->frames++;
    outcome->with_function += counts.functions > 0;
    outcome->with_line += counts.lines > 0;
}

/* The frames have new numbers. */
static void copy_resume(struct renamer *renamer, struct note entry)
{
    trace_writer_flush(&renamer->writer);
    entry.numbers[0] = renamer->writer.frame_count + 1;
    trace_writer_fit(&renamer->writer, &entry);
    trace_writer_flush(&renamer->writer);
    renamer->was_shortened |= !renamer->has_keyframe;
}

static void copy(void *context, const struct note *entry)
{
    struct renamer *renamer = context;
    if (is_dictionary(entry))
        trace_writer_fit(&renamer->writer, &(struct note){.type = ENTRY_ANSWERED});
    if (entry->type == ENTRY_RESUME)
        copy_resume(renamer, *entry);
    else if (!is_name_entry(entry) && entry->type != ENTRY_ANSWERED && entry->type != ENTRY_END)
        trace_writer_fit(&renamer->writer, entry);
}

/* The copy must not pass for whole, so it gets a gap too: a frame's number is skipped, or the end
 * marker left out. */
static void copy_gap(void *context, const char *reason, bool events_lost)
{
    (void)reason;
    struct renamer *renamer = context;
    trace_writer_flush(&renamer->writer);
    renamer->writer.frame_count += events_lost;
    renamer->lacks_end |= !events_lost;
}

static int by_frames(const void *first, const void *second)
{
    const struct module_outcome *a = first, *b = second;
    return COMPARE(b->frames, a->frames) ?: strcmp(a->path ?: "", b->path ?: "");
}

static int write_trace(struct renamer *renamer, const char *path, int fd,
                       void (*on_progress)(uint64_t, uint64_t), struct error *error)
{
    struct trace_writer *writer = &renamer->writer;
    if (renamer->is_packed)
        trace_writer_start_packed(writer, fd, renamer->version);
    else
        trace_writer_start_as(writer, fd, COMPRESSION_LEVEL, renamer->version);
    symbolizer_each_module(renamer->symbolizer, mark_if_whole, renamer);
    renamer->result->has_changed =
        name_entries_merge(&renamer->old, &renamer->fresh, (struct sink){put_name, renamer});
    symbolizer_each_module(renamer->symbolizer, describe_outcome, renamer);
    array_sort(&renamer->result->modules, by_frames);

    int result = trace_read(
        path,
        &(struct trace_reading){{copy, renamer}, copy_gap, renamer, .on_progress = on_progress},
        error);
    if (renamer->was_shortened)
        result =
            fail(error, "%s was shortened by --max-size while it was being read: try again", path);
    if (!renamer->lacks_end)
        trace_writer_fit(&renamer->writer, &(struct note){.type = ENTRY_END});
    if (!trace_writer_flush(writer))
        result = fail(error, "cannot write the named trace: %s", strerror(writer->error));
    trace_writer_free(writer);
    return result;
}

int rename_trace(const char *path, const struct file_search *search, int fd,
                 void (*on_progress)(uint64_t, uint64_t), struct renaming *renaming,
                 struct error *error)
{
    *renaming = (struct renaming){0};
    struct renamer renamer = {.result = renaming, .version = FORMAT_VERSION};
    renamer.symbolizer = symbolizer_new(name_entries_sink(&renamer.fresh));
    symbolizer_set_search(renamer.symbolizer, search);
    struct trace_reading reading = {{survey, &renamer},
                                    note_gap,
                                    &renamer,
                                    .on_progress = on_progress,
                                    .version = &renamer.version};
    int result = trace_read(path, &reading, error);
    if (result == 0)
        result = write_trace(&renamer, path, fd, on_progress, error);
    symbolizer_free(renamer.symbolizer);
    name_entries_free(&renamer.old);
    name_entries_free(&renamer.fresh);
    map_free(&renamer.outcome_by_key);
    jumps_free(&renamer.jumps);
    return result;
}

void renaming_free(struct renaming *renaming)
{
    ARRAY_EACH (module, &renaming->modules) {
        free(module->path);
        free(module->build_id);
        free(module->source);
    }
    array_free(&renaming->modules);
    free(renaming->gap);
}
