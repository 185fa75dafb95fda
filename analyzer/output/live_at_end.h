/* What was live when the trace of a process was cut short. Its reports lead with that. */
#pragma once

#include "output/heap_json.h"

/* "Live at the end: 60 MiB in 900 blocks, in phase load". */
char *describe_live_at_end(const struct process *process);

/* These do nothing unless the process was cut short. The text adds what held the most at its last
 * checkpoint, if `with_holders`. The JSON returns its object, or null. */
void print_live_at_end(struct terminal *terminal, const struct run *run,
                       const struct process *process, size_t top, bool with_holders);
json_object *json_put_live_at_end(struct json_writer *writer, json_object *parent,
                                  const struct process *process, size_t top);
