#include "export/otlp_request.h"

#include <inttypes.h>

#include "config.h"
#include "export/export.h"
#include "format/hash.h"

enum {
    SPAN_KIND_INTERNAL = 1,
    STATUS_ERROR = 2,
    TEMPORALITY_CUMULATIVE = 2
};

/* Sizes as JSON. The largest item is a phase, with its path, its name and its program's name. */
enum {
    /* A collector's otlpjsonfile receiver breaks a longer line, and then cannot parse it. */
    REQUEST_BYTES_MAX = (1 << 20) - 1,
    /* What stands around a resource's list or a metric's, apart from the program's name. */
    WRAPPING_BYTES_MAX = 512,
    ESCAPE_BYTES_MAX = sizeof "\\uNNNN" - 1,
    /* These hold all that the API allows, 128 names of 1,024 bytes, with every byte escaped. */
    PATH_JSON_MAX = 800000,
    NAME_JSON_MAX = 100000
};

const char *const otlp_signal_names[OTLP_SIGNALS] = {"traces", "metrics"};

static const struct instrument {
    const char *name, *unit, *description;
    const char *attribute; /* that tells its series apart, or null */
    bool is_sum;
} instruments[] = {
    [TRACK_HEAP] = {"heapsake.heap.live", "By", .description = "Live bytes"},
    [TRACK_OWNER] = {"heapsake.owner.live", "By", "Live bytes of an owner",
                     .attribute = "heapsake.owner"},
    [TRACK_RSS] = {"heapsake.rss", "By", .description = "Resident memory"},
    [TRACK_COUNTER] = {"heapsake.counter", "", "A gauge that the program sets",
                       .attribute = "heapsake.counter"},
    {"heapsake.heap.allocations", "{block}", "Blocks allocated", .is_sum = true},
    {"heapsake.heap.allocated", "By", "Bytes allocated", .is_sum = true},
};

enum {
    INSTRUMENT_ALLOCATIONS = TRACK_COUNTER + 1,
    INSTRUMENT_ALLOCATED,
    RESOURCE_LIST /* Lists are known by their instrument, and this is a process's outermost. */
};

/* A number of 64 bits is a string. */
static void put_integer(json_object *object, const char *key, int64_t number)
{
    AUTO_FREE char *text = format_string("%" PRId64, number);
    json_put_text(object, key, text);
}

static void put_time(const struct otlp_request *request, json_object *object, const char *key,
                     uint64_t time_ns)
{
    put_integer(object, key, (int64_t)MIN(run_unix_ns(request->run, time_ns), INT64_MAX));
}

/* Only a program's argv[0], or a forged trace, has a name that must be cut. */
static json_object *fitted(struct otlp_request *request, const char *name, size_t most)
{
    json_object *whole = must_exist(json_object_new_string(name));
    size_t kept = most / ESCAPE_BYTES_MAX - sizeof "…";
    if (strlen(name) <= kept || json_printed_size(whole) <= most)
        return whole;
    json_object_put(whole);
    while ((name[kept] & 0xc0) == 0x80) /* inside a character */
        kept--;
    request->warning =
        "a name is too long for an OTLP request of 1 MiB, so it is cut and ends in …";
    AUTO_FREE char *start = format_string("%.*s…", (int)kept, name);
    return must_exist(json_object_new_string(start));
}

/* Returns the object that takes its value. */
static json_object *add_attribute(json_object *owner, const char *key)
{
    json_object *list = json_child_array(owner, "attributes");
    json_object *attribute = json_put_object(list, NULL);
    json_put_text(attribute, "key", key);
    return json_put_object(attribute, "value");
}

static void add_figure(json_object *span, const struct figure *figure,
                       const struct process *process, const void *subject)
{
    AUTO_FREE char *key = format_string("heapsake.%s", figure->name);
    uint64_t value = figure_value(figure, process, subject);
    if (figure->counted == COUNTS_EACH_ITERATION)
        json_put(add_attribute(span, key), "doubleValue",
                 json_new_decimal(figure_number(figure, value)));
    else
        put_integer(add_attribute(span, key), "intValue", (int64_t)value);
}

static void add_path_labels(json_object *resource, const struct run *run)
{
    struct path_labels labels = path_labels_of(run);
    ARRAY_EACH (label, &labels) {
        AUTO_FREE char *key = format_string(PATH_LABEL_PREFIX "%s", label->key);
        json_put_text(add_attribute(resource, strcmp(label->key, "host") ? key : "host.name"),
                      "stringValue", label->value);
    }
}

static json_object **list_keyed(struct otlp_request *request, const struct process *process,
                                size_t which)
{
    return array_keyed(&request->lists, &request->list_index, (uintptr_t)process * 8 + which);
}

static json_object *items_of(struct otlp_request *request, const struct process *process)
{
    static const char *const keys[OTLP_SIGNALS][3] = {
        {"resourceSpans", "scopeSpans", "spans"}, {"resourceMetrics", "scopeMetrics", "metrics"}};
    const char *const *key = keys[request->signal];
    json_object **items = list_keyed(request, process, RESOURCE_LIST);
    if (*items)
        return *items;
    request->body = request->body ?: json_new_object();
    json_object *part = json_put_object(json_child_array(request->body, key[0]), NULL);
    json_object *resource = json_put_object(part, "resource");
    json_put(add_attribute(resource, "service.name"), "stringValue",
             fitted(request, process_name(process), NAME_JSON_MAX));
    put_integer(add_attribute(resource, "process.pid"), "intValue", process->facts.pid);
    /* Prometheus tells resources apart by this and the name alone. */
    AUTO_FREE char *instance =
        format_string("%u-%" PRIx64, process->facts.pid, process->facts.start_stamp);
    json_put_text(add_attribute(resource, "service.instance.id"), "stringValue", instance);
    add_path_labels(resource, request->run);
    json_object *scoped = json_put_object(json_put_array(part, key[1]), NULL),
                *scope = json_put_object(scoped, "scope");
    json_put_text(scope, "name", PACKAGE_NAME);
    json_put_text(scope, "version", PACKAGE_VERSION);
    return *items = json_put_array(scoped, key[2]);
}

json_object *otlp_take(struct otlp_request *request)
{
    json_object *body = request->body;
    array_free(&request->lists);
    map_free(&request->list_index);
    request->body = NULL;
    request->count = request->bytes = 0;
    return body;
}

/* What an item adds, with its comma and the lists that it is the first of. */
static size_t growth(struct otlp_request *request, const struct process *process, size_t which,
                     size_t item_bytes)
{
    size_t bytes = item_bytes + 1;
    if (which != RESOURCE_LIST && !*list_keyed(request, process, which))
        bytes += WRAPPING_BYTES_MAX;
    if (!*list_keyed(request, process, RESOURCE_LIST)) {
        CLEANUP(json_release)
        json_object *name = fitted(request, process_name(process), NAME_JSON_MAX);
        CLEANUP(json_release) json_object *labels = json_new_object();
        add_path_labels(labels, request->run);
        bytes += WRAPPING_BYTES_MAX + json_printed_size(name) + json_printed_size(labels);
    }
    return bytes;
}

/* Counts a finished item in, and returns it sealed. Lists that were looked up before are void. */
static json_object *admit(struct otlp_request *request, const struct process *process, size_t which,
                          json_object *item)
{
    item = json_sealed(item);
    size_t item_bytes = json_printed_size(item);
    if (request->bytes + growth(request, process, which, item_bytes) >= REQUEST_BYTES_MAX)
        request->on_full(request->context, request);
    request->bytes += growth(request, process, which, item_bytes);
    request->count++;
    return item;
}

/* `serial` is 0 for the process's own span. */
static void put_span_id(json_object *span, const char *key, const struct process *process,
                        uint64_t serial)
{
    uint64_t id = hash_number(
        hash_number(hash_number(process->facts.start_stamp) + process->facts.pid) + serial);
    AUTO_FREE char *text = format_string("%016" PRIx64, id | 1);
    json_put_text(span, key, text);
}

static json_object *new_span(struct otlp_request *request, const struct process *process,
                             const char *name, uint64_t serial, uint64_t start_ns, uint64_t end_ns)
{
    const struct run *run = request->run;
    json_object *span = json_new_object();
    AUTO_FREE char *trace =
        format_string("%016" PRIx64 "%016" PRIx64, hash_number(run->start_ns) | 1,
                      hash_number(run->unix_offset_ns));
    json_put_text(span, "traceId", trace);
    put_span_id(span, "spanId", process, serial);
    json_put(span, "name", fitted(request, *name ? name : "(no name)", NAME_JSON_MAX));
    json_put_number(span, "kind", SPAN_KIND_INTERNAL);
    put_time(request, span, "startTimeUnixNano", start_ns);
    put_time(request, span, "endTimeUnixNano", MAX(start_ns, end_ns));
    return span;
}

static void add_span(struct otlp_request *request, const struct process *process, json_object *span)
{
    span = admit(request, process, RESOURCE_LIST, span);
    json_put(items_of(request, process), NULL, span);
}

void otlp_add_process(struct otlp_request *request, const struct process *process)
{
    json_object *span =
        new_span(request, process, process_name(process), 0, process->facts.start_ns,
                 MAX(monotonic_ns(process, process->last_stamp), process->last_time_ns));
    FIGURES_EACH (figure, run_figures)
        if (figure_is_known(figure, process, &process->totals))
            add_figure(span, figure, process, &process->totals);
    if (process->end.ending != ENDING_EXEC && process->end.ending != ENDING_DETACH &&
        (process->end.ending != ENDING_EXIT || process->end.exit_status))
        json_put_number(json_put_object(span, "status"), "code", STATUS_ERROR);
    add_span(request, process, span);
}

void otlp_add_phase(struct otlp_request *request, const struct process *process,
                    const struct phase *phase, bool settled)
{
    json_object *span = new_span(request, process, phase->name, phase->serial, phase->start.time_ns,
                                 phase->end.time_ns);
    const struct phase *parent = process_phase(process, phase->parent);
    put_span_id(span, "parentSpanId", process, parent ? parent->serial : 0);
    json_put(add_attribute(span, "heapsake.path"), "stringValue",
             fitted(request, phase->path, PATH_JSON_MAX));
    FIGURES_EACH (figure, phase_figures)
        if ((figure->counted != COUNTS_UNFREED || settled) &&
            figure_is_known(figure, process, phase))
            add_figure(span, figure, process, phase);
    add_span(request, process, span);
}

void otlp_add_checkpoint(struct otlp_request *request, const struct process *process,
                         const struct checkpoint *checkpoint, uint64_t time_ns)
{
    AUTO_FREE char *name = format_string("checkpoint %s", checkpoint->name);
    json_object *span = new_span(request, process, name, ~checkpoint->stamp, time_ns,
                                 time_ns + checkpoint->pause_ns);
    put_span_id(span, "parentSpanId", process, 0);
    FIGURES_EACH (figure, checkpoint_figures)
        if (figure_is_known(figure, process, checkpoint))
            add_figure(span, figure, process, checkpoint);
    add_span(request, process, span);
}

static json_object *points_of(struct otlp_request *request, const struct process *process,
                              size_t which)
{
    const struct instrument *instrument = &instruments[which];
    json_object *metrics = items_of(request, process),
                **points = list_keyed(request, process, which);
    if (*points)
        return *points;
    json_object *metric = json_put_object(metrics, NULL);
    json_put_text(metric, "name", instrument->name);
    json_put_text(metric, "description", instrument->description);
    json_put_text(metric, "unit", instrument->unit);
    json_object *data = json_put_object(metric, instrument->is_sum ? "sum" : "gauge");
    if (instrument->is_sum) {
        json_put_number(data, "aggregationTemporality", TEMPORALITY_CUMULATIVE);
        json_put_bool(data, "isMonotonic", true);
    }
    return *points = json_put_array(data, "dataPoints");
}

void otlp_add_point(struct otlp_request *request, const struct process *process, size_t which,
                    const char *name, uint64_t time_ns, int64_t value)
{
    json_object *point = json_new_object();
    if (instruments[which].attribute && name)
        json_put(add_attribute(point, instruments[which].attribute), "stringValue",
                 fitted(request, name, NAME_JSON_MAX));
    if (instruments[which].is_sum)
        put_time(request, point, "startTimeUnixNano", process->facts.start_ns);
    put_time(request, point, "timeUnixNano", time_ns);
    put_integer(point, "asInt", value);
    point = admit(request, process, which, point);
    json_put(points_of(request, process, which), NULL, point);
}

void otlp_add_totals(struct otlp_request *request, const struct process *process, uint64_t time_ns)
{
    otlp_add_point(request, process, INSTRUMENT_ALLOCATIONS, NULL, time_ns,
                   (int64_t)process->totals.allocations);
    otlp_add_point(request, process, INSTRUMENT_ALLOCATED, NULL, time_ns,
                   (int64_t)process->totals.allocated_bytes);
}
