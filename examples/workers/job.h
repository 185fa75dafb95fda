/* A worker's job: to parse a large JSON list of records, and index them by name. */
#pragma once

#include <json.h>
#include <stdbool.h>

struct job {
    const char *path; /* or null, for a text that is made up */
    unsigned long made_up_records;
};

/* The index, which keeps every record alive. Null on failure, after a message. */
json_object *job_run(const struct job *job);
