/* The report of a run, as text and as JSON. */
#pragma once

#include "base/json.h"
#include "model/filter.h"
#include "model/run.h"
#include "model/shares.h"
#include "output/terminal.h"

struct report_options {
    const char *process;    /* or null for all */
    size_t top;             /* sites for each ranking; 0 is every site */
    const filter *terms;    /* that the run was replayed with */
    const char *checkpoint; /* NAME or NAME#N; null is the fullest in the text, and all in JSON */
};

/* The result can be printed but not read back, since its long lists are sealed (json_sealed). */
json_object *report_json(const struct run *run, const struct report_options *options);

/* What that has for one process, with the one top site by each figure. */
json_object *report_process_json(const struct run *run, const struct process *process);

void json_add_phase(json_object *object, struct share_reader *shares, const struct phase *phase);

void json_add_filter(json_object *object, const filter *terms);

void report_text(struct terminal *terminal, const struct run *run,
                 const struct report_options *options);

/* Parts of the text. The occurrences of a phase are one row. With `all`, no row is left out for the
 * sake of the screen. */
void print_phases_and_owners(struct terminal *terminal, const struct process *process, bool all);
void print_cases(struct terminal *terminal, const struct process *process, bool all);

/* `letters` has the mark of each phase in order, or 0 for one that is not to be marked. */
void print_chart(struct terminal *terminal, const struct process *process, const char *letters);

/* A bar for each number of eighths. */
extern const char *const chart_fills[];

/* The parts of the RSS at the checkpoint where the least of it is live blocks, among those that are
 * `wanted`. Without that or `all`, it is left out unless the rest is large. */
void print_resident(struct terminal *terminal, const struct run *run, const struct process *process,
                    const char *wanted, bool all);

void print_mappings(struct terminal *terminal, const struct run *run, const struct process *process,
                    size_t top);
void print_unjoined_threads(struct terminal *terminal, const struct run *run,
                            const struct process *process, size_t top);

/* Whether the program's own mappings are large enough, beside its heap, to be reported. */
bool has_notable_mappings(const struct process *process);
