#include "bench/line.h"
#include "output/comparison.h"
#include "output/heap_json.h"

static const char *const side_names[SIDES] = {"baseline", "candidate"};

json_object *results_comparison_json(const struct comparison *comparison,
                                     const struct results files[SIDES])
{
    json_object *document = json_new_object();
    json_put(document, "metadata", json_object_get(files[BASELINE].metadata));
    json_put(document, "baseline_raw", json_object_get(files[BASELINE].runs));
    json_put(document, "candidate_raw", json_object_get(files[CANDIDATE].runs));
    json_object *fixtures = json_put_array(document, "fixtures");
    ARRAY_EACH (compared, &comparison->fixtures) {
        json_object *fixture = json_put_object(fixtures, NULL);
        JSON_MEMBERS (parameter, compared->fixture->parameters)
            json_put(fixture, parameter->k, json_object_get(lh_entry_v(parameter)));
        json_put(fixture, "output_sha256", json_object_get(compared->hashes));
        json_put_bool(fixture, "outputs_equal", json_object_array_length(compared->hashes) == 1);
        for (enum side side = 0; side < SIDES; side++)
            json_put(fixture, side_names[side], json_object_get(compared->summaries[side]));
    }
    return document;
}

json_object *trace_comparison_json(const struct comparison *comparison,
                                   const struct run runs[SIDES], size_t top)
{
    json_object *document = json_new_object();
    struct json_writer writers[SIDES] = {{.run = &runs[BASELINE]}, {.run = &runs[CANDIDATE]}};
    json_put_number(document, "schema", JSON_SCHEMA);
    for (enum side side = 0; side < SIDES; side++) {
        const struct process *process = comparison->processes[side];
        json_object *object = json_put_object(document, side_names[side]);
        json_add_figures(object, run_figures, process, &process->totals);
        json_add_merged_phases(json_put_object(object, "phases"), process);
        json_add_owners(object, process);
    }
    json_object *sites = json_put_array(document, "sites");
    for (size_t i = 0; i < shown_of(comparison->sites.count, top); i++) {
        const struct site_change *change = &comparison->sites.items[i];
        json_object *site = json_put_object(sites, NULL);
        for (enum side side = 0; side < SIDES; side++)
            json_add_site_figures(json_put_object(site, side_names[side]), &change->sides[side]);
        json_add_stack(&writers[change->run - runs], site, change->stack);
    }
    json_put_texts(document, "failures", &comparison->failures);
    json_put_texts(document, "missing_evidence", &comparison->doubts);
    json_writer_free(&writers[BASELINE]);
    json_writer_free(&writers[CANDIDATE]);
    return document;
}
