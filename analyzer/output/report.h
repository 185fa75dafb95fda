/* The report of a run, in each of its forms. */
#pragma once

#include "model/run.h"
#include "output/json.h"
#include "output/terminal.h"

struct report_options {
    const char *process; /* or null for all */
    size_t top;          /* sites for each ranking; 0 is every site */
    bool sealed;         /* the JSON is only to be printed, so its long lists can be text already */
};

json_object *report_json(const struct run *run, const struct report_options *options);
void report_text(struct terminal *terminal, const struct run *run,
                 const struct report_options *options);
