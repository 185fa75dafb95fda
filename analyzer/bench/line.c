#include "bench/line.h"

#include <gnu/libc-version.h>
#include <openssl/evp.h>
#include <time.h>

#include "base/text.h"
#include "config.h"
#include "model/shares.h"

static void add_about(json_object *about, char **command)
{
    char started[32];
    strftime(started, sizeof started, "%FT%TZ", gmtime(&(time_t){time(NULL)}));
    json_put_text(about, "version", PACKAGE_VERSION);
    json_put_text(about, "started", started);
    json_put_text(about, "glibc", gnu_get_libc_version());
    json_object *words = json_put_array(about, "command");
    for (; *command; command++) {
        AUTO_FREE char *word = text_from_bytes(*command, strlen(*command));
        json_put_text(words, NULL, word);
    }
}

json_object *results_metadata(const struct suite *suite, char **command)
{
    json_object *metadata = json_new_object();
    json_put_text(metadata, "harness", RESULTS_HARNESS);
    json_put_number(metadata, "schema", RESULTS_SCHEMA);
    json_object *names = json_put_array(metadata, "parameters");
    JSON_MEMBERS (entry, suite_fixture(suite, 0))
        json_put_text(names, NULL, entry->k);
    json_put_number(metadata, "fixtures", suite_fixture_count(suite));
    json_put_number(metadata, "warmup", suite->warmup);
    json_put_number(metadata, "runs", suite->runs);
    json_put_text(metadata, "allocator", suite->allocator ?: "system");
    json_put_bool(metadata, "scan", suite->scan || suite->sentinels.count);
    add_about(json_put_object(metadata, "about"), command);
    return metadata;
}

static uint64_t merge(enum merging merging, uint64_t before, uint64_t value)
{
    const uint64_t merged[] = {[MERGE_SUM] = before + value,
                               [MERGE_MOST] = MAX(before, value),
                               [MERGE_FIRST] = before,
                               [MERGE_LAST] = value};
    return merged[merging];
}

merged_phases merge_phases(const struct process *process)
{
    merged_phases phases = {0};
    struct map by_path = {0};
    ARRAY_EACH (phase, &process->phases) {
        struct merged_phase *merged = array_keyed(&phases, &by_path, (uintptr_t)phase->path);
        FIGURES_EACH (figure, phase_figures) {
            struct merged_figure *sum = array_at(&merged->figures, figure - phase_figures);
            uint64_t value = figure_value(figure, process, phase);
            bool is_known = figure_is_known(figure, process, phase);
            if (figure->is_reading && merged->occurrences)
                *sum = (struct merged_figure){sum->is_known && is_known,
                                              merge(figure->merging, sum->value, value)};
            else if (figure->is_reading)
                *sum = (struct merged_figure){is_known, value};
            else if (is_known)
                *sum = (struct merged_figure){
                    true, sum->is_known ? merge(figure->merging, sum->value, value) : value};
        }
        merged->path = phase->path;
        merged->occurrences += (int64_t)phase_occurrences(phase);
    }
    /* A figure that a capped trace has of only some occurrences is unknown. */
    ARRAY_EACH (phase, &process->phases) {
        struct merged_phase *merged = array_keyed(&phases, &by_path, (uintptr_t)phase->path);
        FIGURES_EACH (figure, phase_figures)
            if (phase->merged.count && !figure_is_merged(figure))
                merged->figures.items[figure - phase_figures].is_known = false;
    }
    map_free(&by_path);
    return phases;
}

void merged_phases_free(merged_phases *phases)
{
    ARRAY_EACH (phase, phases)
        array_free(&phase->figures);
    array_free(phases);
}

void json_add_merged_phases(json_object *by_path, const struct process *process)
{
    CLEANUP(merged_phases_free) merged_phases phases = merge_phases(process);
    ARRAY_EACH (phase, &phases) {
        json_object *object = json_child(by_path, phase->path);
        json_put_signed(object, "occurrences", phase->occurrences);
        ARRAY_EACH (merged, &phase->figures)
            json_add_figure(object, &phase_figures[merged - phase->figures.items], merged->value,
                            merged->is_known);
    }
}

static void raise_peak(json_object *peaks, const char *key, int64_t value)
{
    json_object *old = json_object_object_get(peaks, key);
    json_put_signed(peaks, key, old ? MAX(json_object_get_int64(old), value) : value);
}

/* The phases of a run's line, by path. Each has its path first, and its sampled peaks last. */
static json_object *phases_of_line(const struct process *process)
{
    json_object *phases = json_new_object();
    ARRAY_EACH (phase, &process->phases)
        json_put_text(json_child(phases, phase->path), "phase", phase->path);
    json_add_merged_phases(phases, process);
    CLEANUP(share_reader_free) struct share_reader shares = share_reader_of(process);
    ARRAY_EACH (phase, &process->phases) {
        json_object *peaks = json_child(json_child(phases, phase->path), "sampled_peak");
        raise_peak(peaks, "rss_bytes", (int64_t)phase->peak_rss_bytes);
        const phase_counters *counters = shares_counters(&shares, phase);
        ARRAY_EACH (counter, counters)
            raise_peak(peaks,
                       strcmp(counter->name, "rss_bytes") != 0 ? counter->name
                                                               : "counter_rss_bytes",
                       counter->peak);
    }
    return phases;
}

int check_exit_status(const struct process *process, const char *wanted, struct error *error)
{
    if (process->end.ending != ENDING_EXIT || !process->end.exit_status ||
        (process->facts.flags & IMAGE_FORKED) || !(wanted || process_uses_api(process)))
        return 0;
    return fail(error, "%s ended with status %d", process_name(process), process->end.exit_status);
}

json_object *results_line(const struct suite *suite, const struct measurement *measurement,
                          struct error *error)
{
    const struct process *process = measurement->process;
    json_object *report = measurement->report;
    CLEANUP(json_release) json_object *line = json_new_object();
    CLEANUP(json_release) json_object *phases = phases_of_line(process);
    JSON_MEMBERS (parameter, measurement->fixture)
        json_put(line, parameter->k, json_object_get(lh_entry_v(parameter)));
    json_put_number(line, "iteration", measurement->iteration);
    json_put_text(line, "output_sha256", measurement->output_sha256);
    if (formulas_evaluate(line, suite->figures, report, report, error) < 0)
        return NULL;
    json_add_figures(line, run_figures, process, &process->totals);
    json_put(line, ROLES_KEY, json_object_get(measurement->roles));

    json_object *list = json_put_array(line, "phases");
    JSON_MEMBERS (entry, phases) {
        json_object *phase = json_put(list, NULL, json_object_get(lh_entry_v(entry)));
        if (formulas_evaluate(phase, suite->phase_figures, phase, report, error) < 0)
            return NULL;
    }
    return json_object_get(line);
}

static const char *hash_label(const struct process *process)
{
    ARRAY_EACH (label, &process->labels)
        if (strcmp(label->key, "output_sha256") == 0)
            return label->value;
    return NULL;
}

char *output_sha256(const struct run *run, const struct process *process, const char *path,
                    struct error *error)
{
    const char *label = hash_label(process);
    ARRAY_EACH (other, &run->processes)
        label = label ?: hash_label(*other);
    if (label && !*label) {
        fail(error, "its label output_sha256 is empty");
        return NULL;
    }
    if (label)
        return format_string("%s", label);

    unsigned char buffer[1 << 16];
    unsigned size = 0;
    FILE *file = fopen(path, "re");
    EVP_MD_CTX *context = must_exist(EVP_MD_CTX_new());
    bool fine = file && EVP_DigestInit_ex(context, EVP_sha256(), NULL);
    for (size_t got; fine && (got = fread(buffer, 1, sizeof buffer, file));)
        fine = EVP_DigestUpdate(context, buffer, got);
    if (!fine || ferror(file) || !EVP_DigestFinal_ex(context, buffer, &size))
        fail(error, "cannot hash the program's output in %s: %m", path);
    EVP_MD_CTX_free(context);
    if (file)
        fclose(file);
    return size ? text_in_hex(buffer, size) : NULL;
}

#define FORK_PREFIX "a fork of "

static void add_role(json_object *list, json_object *seen, const struct process *process)
{
    AUTO_FREE char *role = format_string(
        "%s%s", process->facts.flags & IMAGE_FORKED ? FORK_PREFIX : "", process_name(process));
    if (!json_object_object_get(seen, role))
        json_put_text(list, NULL, role);
    json_child(seen, role);
}

json_object *roles_of(const struct run *run, const struct process *chosen, const char *wanted)
{
    CLEANUP(json_release) json_object *seen = json_new_object();
    json_object *list = json_new_array();
    add_role(list, seen, chosen);
    ARRAY_EACH (process, &run->processes)
        if (process_matches(*process, wanted))
            add_role(list, seen, *process);
    return list;
}

static const char *role_at(json_object *list, size_t index)
{
    return json_object_is_type(list, json_type_array)
               ? json_object_get_string(json_object_array_get_idx(list, index))
               : NULL;
}

static bool passed_over(json_object *list, const char *role)
{
    const char *each;
    for (size_t i = 1; (each = role_at(list, i)); i++)
        if (strcmp(each, role) == 0)
            return true;
    return false;
}

char *roles_conflict(json_object *one, json_object *other)
{
    const char *first = role_at(one, 0), *second = role_at(other, 0);
    if (!first || !second ||
        (starts_with(first, FORK_PREFIX) == starts_with(second, FORK_PREFIX) &&
         !passed_over(one, second) && !passed_over(other, first)))
        return NULL;
    return format_string("the figures are not all of one process: some are of %s and some of %s; "
                         "name one with --process, or mark a phase in it",
                         first, second);
}
