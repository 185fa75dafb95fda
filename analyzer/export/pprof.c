/* pprof's gzipped profile. Messages that follow each other are one message, so each part is written
 * as a profile of its own, as soon as it is needed. */
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "export/export.h"
#include "export/pprof.pb-c.h"

/* A module's addresses are its own, from a start that keeps them apart from every other's. */
enum {
    MODULE_SPACE_BITS = 40
};
#define MODULE_SPACE_BYTES (UINT64_C(1) << MODULE_SPACE_BITS)

struct writer {
    gzFile file;
    const struct stacks *stacks;
    struct names strings;
    struct map functions, string_by_label;
    ARRAY(uint8_t) packed;
    bool *modules_written, *frames_written;
    ARRAY(uint64_t) path;
    struct path_labels path_labels;
};

static void put_part(struct writer *writer, const Pprof__Profile *part)
{
    size_t size = pprof__profile__get_packed_size(part);
    array_extend(&writer->packed, size);
    gzwrite(writer->file, writer->packed.items, pprof__profile__pack(part, writer->packed.items));
}

#define PUT(writer, ...) \
    put_part(writer, \
             &(Pprof__Profile){.base = PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor), \
                               __VA_ARGS__})

#define MESSAGE(type, lower, ...) \
    (&(Pprof__##type){.base = PROTOBUF_C_MESSAGE_INIT(&pprof__##lower##__descriptor), __VA_ARGS__})

/* pprof prints names as they are, so none may hold an escape sequence. */
static int64_t string_index(struct writer *writer, const char *text)
{
    AUTO_FREE char *safe = text_for_terminal(text ?: "", 0);
    size_t known = writer->strings.texts.count;
    uint32_t number = names_intern(&writer->strings, safe, strlen(safe));
    if (number > known)
        PUT(writer, .n_strings = 1, .strings = &safe);
    return number - 1;
}

/* Every sample has the same few. Their texts last as long as the run, so an address stands for one.
 */
static int64_t label_index(struct writer *writer, const char *text)
{
    uint32_t *number = map_slot(&writer->string_by_label, (uintptr_t)text);
    if (!*number)
        *number = string_index(writer, text) + 1;
    return *number - 1;
}

static uint64_t module_id(struct writer *writer, uint32_t index)
{
    const struct module *module = &writer->stacks->modules.items[index];
    uint64_t id = (uint64_t)index + 1;
    if (writer->modules_written[index])
        return id;
    writer->modules_written[index] = true;
    Pprof__Module *message = MESSAGE(
        Module, module, .id = id, .start = id << MODULE_SPACE_BITS,
        .end = ((id + 1) << MODULE_SPACE_BITS) - 1, .path = string_index(writer, module->path),
        .build_id = string_index(writer, module->build_id), .has_functions = true,
        .has_files = true, .has_lines = true, .has_inlined = true);
    PUT(writer, .n_modules = 1, .modules = &message);
    return id;
}

static uint64_t function_id(struct writer *writer, const struct source_frame *frame)
{
    AUTO_FREE char *text = frame_name(frame);
    int64_t name = string_index(writer, text), file = string_index(writer, frame->location.file);
    uint32_t *id = map_slot(&writer->functions, map_pair(name, file));
    if (!*id) {
        *id = writer->functions.count;
        Pprof__Function *message =
            MESSAGE(Function, function, .id = *id, .name = name, .file = file);
        PUT(writer, .n_functions = 1, .functions = &message);
    }
    return *id;
}

static void put_frame(struct writer *writer, uint32_t stack)
{
    uint32_t index = writer->stacks->nodes.items[stack].frame;
    const struct frame *frame = &writer->stacks->frames.items[index];
    if (writer->frames_written[index])
        return;
    writer->frames_written[index] = true;
    size_t count = frame_function_count(frame);
    AUTO_FREE Pprof__Line *lines = allocate(count, sizeof *lines);
    AUTO_FREE Pprof__Line **list = allocate(count, sizeof(Pprof__Line *));
    struct stack_cursor cursor = {writer->stacks, .stack = stack};
    struct source_frame source;
    for (size_t i = 0; i < count && stack_next(&cursor, &source); i++) {
        lines[i] = *MESSAGE(Line, line, .function_id = function_id(writer, &source),
                            .number = source.location.line);
        list[i] = &lines[i];
    }
    uint64_t module = module_id(writer, frame->module);
    Pprof__Frame *message =
        MESSAGE(Frame, frame, .id = (uint64_t)index + 1, .module_id = module,
                .address = (module << MODULE_SPACE_BITS) + frame->address % MODULE_SPACE_BYTES,
                .n_lines = count, .lines = list);
    PUT(writer, .n_frames = 1, .frames = &message);
}

static void put_sample(struct writer *writer, const struct process *process,
                       const struct profile_entry *entry)
{
    const struct stacks *stacks = writer->stacks;
    int64_t values[METRICS], any = 0;
    for (enum metric metric = 0; metric < METRICS; metric++)
        any |= values[metric] = (int64_t)metric_value(entry, metric);
    if (!any)
        return;
    writer->path.count = 0;
    for (uint32_t stack = stack_or_unknown(entry->origin.stack); stack >= STACK_FIRST;
         stack = stacks->nodes.items[stack].parent) {
        put_frame(writer, stack);
        array_push(&writer->path, (uint64_t)stacks->nodes.items[stack].frame + 1);
    }
    enum {
        OWN_LABELS = 3
    };
    struct label texts[OWN_LABELS + PATH_LABELS_MAX] = {{"phase", entry->origin.phase ?: NO_PHASE},
                                                        {"owner", entry->origin.owner},
                                                        {"process", process_name(process)}};
    memcpy(texts + OWN_LABELS, writer->path_labels.items, sizeof writer->path_labels.items);
    size_t count = OWN_LABELS + writer->path_labels.count;
    Pprof__Label messages[COUNT_OF(texts)], *labels[COUNT_OF(texts)];
    for (size_t i = 0; i < count; i++) {
        messages[i] = *MESSAGE(Label, label, .key = label_index(writer, texts[i].key),
                               .text = label_index(writer, texts[i].value));
        labels[i] = &messages[i];
    }
    Pprof__Sample *message =
        MESSAGE(Sample, sample, .n_frame_ids = writer->path.count, .frame_ids = writer->path.items,
                .n_values = METRICS, .values = values, .n_labels = count, .labels = labels);
    PUT(writer, .n_samples = 1, .samples = &message);
}

/* pprof takes the first module for the program. */
static void put_program(struct writer *writer, const struct process *process)
{
    const struct stacks *stacks = writer->stacks;
    ARRAY_EACH (site, &process->sites) {
        uint32_t stack = site->stack;
        while (stack >= STACK_FIRST && stacks->nodes.items[stack].parent >= STACK_FIRST)
            stack = stacks->nodes.items[stack].parent;
        const struct module *module = stack_caller(stacks, stack);
        if (module->name && !strstr(module->name, ".so") &&
            !(module->flags & MODULE_WITHOUT_FILE)) {
            module_id(writer, module - stacks->modules.items);
            return;
        }
    }
}

static void put_header(struct writer *writer, const struct export *export, uint64_t duration_ns)
{
    string_index(writer, "");
    for (enum metric metric = 0; metric < METRICS; metric++) {
        Pprof__Kind *kind = MESSAGE(Kind, kind, .name = string_index(writer, metric_names[metric]),
                                    .unit = string_index(writer, metric % 2 ? "bytes" : "count"));
        PUT(writer, .n_kinds = 1, .kinds = &kind);
    }
    PUT(writer, .start_unix_ns = (int64_t)run_unix_ns(export->run, export->run->start_ns),
        .duration_ns = (int64_t)duration_ns, .period = 1,
        .period_kind = MESSAGE(Kind, kind, .name = string_index(writer, "space"),
                               .unit = string_index(writer, "bytes")),
        .default_kind = string_index(writer, metric_names[export->metric]));
    ARRAY_EACH (gap, &export->run->gaps) {
        AUTO_FREE char *comment = format_string("The trace is incomplete: %s.", *gap);
        PUT(writer, .n_comments = 1, .comments = &(int64_t){string_index(writer, comment)});
    }
    const struct process *main =
        run_main_process(export->run, filter_text(&export->scope, FILTER_PROCESS));
    if (main)
        put_program(writer, main);
}

static bool finish(struct export *export)
{
    CLEANUP(profile_free) struct profile *profile = export_finish_profile(export);
    const struct stacks *stacks = &export->run->stacks;
    AUTO_FREE bool *modules_written = allocate(stacks->modules.count, sizeof(bool));
    AUTO_FREE bool *frames_written = allocate(stacks->frames.count, sizeof(bool));
    struct writer writer = {gzdopen(dup(fileno(export->out)), "wb"), stacks,
                            .modules_written = modules_written, .frames_written = frames_written,
                            .path_labels = path_labels_of(export->run)};
    if (!writer.file)
        return false;
    put_header(&writer, export, profile->now[AXIS_TIME]);
    ARRAY_EACH (part, &profile->processes)
        ARRAY_EACH (entry, &(*part)->entries)
            put_sample(&writer, (*part)->process, entry);
    names_free(&writer.strings);
    map_free(&writer.functions);
    map_free(&writer.string_by_label);
    array_free(&writer.packed);
    array_free(&writer.path);
    int status;
    gzerror(writer.file, &status);
    return gzclose(writer.file) == Z_OK && status == Z_OK;
}

const struct export_format pprof_format = {"pprof", TAKES_MOMENT | TAKES_METRIC, true,
                                           export_observe_profile, .finish = finish};
