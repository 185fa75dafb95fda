/* What the page says of checkpoints. Its types are in page/data/checkpoints.js. */
#pragma once

#include "output/heap_json.h"
#include "viewer/page.h"

/* What a replay must find out for the page, whose lists are cut at `top`. */
struct question page_question(size_t top);

void add_checkpoints(struct json_writer *writer, json_object *object, const struct process *process,
                     const struct page_source *source);
