/* Holders, chains and cycles, in the form that every command's JSON gives them. */
#pragma once

#include "output/heap_json.h"

void json_put_holder(struct json_writer *writer, json_object *parent, const char *key,
                     const struct holder *holder);
void json_add_chains(struct json_writer *writer, json_object *object, const struct chains *chains);
void json_add_cycles(struct json_writer *writer, json_object *object, const cycle_list *cycles,
                     size_t top);
