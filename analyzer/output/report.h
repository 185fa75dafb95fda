/* The report of a run, as text and as JSON. */
#pragma once

#include "base/json.h"
#include "model/filter.h"
#include "model/run.h"
#include "output/terminal.h"

struct report_options {
    const char *process; /* or null for all */
    size_t top;          /* sites for each ranking; 0 is every site */
    const filter *terms; /* that the run was replayed with */
};

/* The result can be printed but not read back, since its long lists are sealed (json_sealed). */
json_object *report_json(const struct run *run, const struct report_options *options);

/* What that has for one process, with the one top site by each figure. */
json_object *report_process_json(const struct run *run, const struct process *process);

void json_add_phase(json_object *object, const struct process *process, const struct phase *phase);

void json_add_filter(json_object *object, const filter *terms);

void report_text(struct terminal *terminal, const struct run *run,
                 const struct report_options *options);
