/* A checkpoint in JSON, whole or in parts. Each adds its keys to an object. */
#pragma once

#include "output/heap_json.h"

void json_add_checkpoint(struct json_writer *writer, json_object *object,
                         const struct process *process, const struct checkpoint *checkpoint);

/* What the checkpoint could not see: its error, running threads and unread memory. */
void json_add_blind_spots(json_object *object, const struct checkpoint *checkpoint);

void json_add_left_behind(struct json_writer *writer, json_object *object,
                          const struct sentinel *sentinel);
void json_add_sentinel(struct json_writer *writer, json_object *object,
                       const struct checkpoint *checkpoint, const struct sentinel *sentinel);
void json_add_leaks(struct json_writer *writer, json_object *object,
                    const struct checkpoint *checkpoint, size_t top);
void json_add_difference(struct json_writer *writer, json_object *object,
                         const struct process *process, const struct checkpoint *checkpoint);
