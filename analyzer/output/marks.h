/* The marks of a sampled run, and the changes between two of them, as text and as JSON. */
#pragma once

#include "output/heap_json.h"
#include "query/change.h"

/* The report's list. Unless it shows `all`, it has only the last mark of each name. */
void print_marks(struct terminal *terminal, const struct process *process, bool all);
void json_put_marks(json_object *parent, const struct process *process);

void print_changes(struct terminal *terminal, const struct run *run, const struct process *process,
                   const struct changes *changes, size_t top);
void json_add_changes(struct json_writer *writer, json_object *object,
                      const struct changes *changes, size_t top);
