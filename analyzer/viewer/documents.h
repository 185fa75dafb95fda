/* The JSON that the page is drawn from, with the wording of output/words.h. Its types are in
 * page/data/documents.js. It is not a stable interface. */
#pragma once

#include "base/json.h"
#include "query/selection.h"

/* The parts that no filter changes: processes, checkpoints and stacks. */
json_object *run_document(const struct run *run, size_t top);

/* The figures of the blocks that a filter selects, and their timeline within `window`. Null if the
 * filter names something that the run does not have, such as an owner. */
json_object *view_document(const struct history *history, const filter *terms, struct range window,
                           struct error *error);

/* The page numbers the functions of all frames in one sequence. A nameless frame counts as one. */
static inline uint32_t frame_function_count(const struct frame *frame)
{
    return frame->location_count ?: 1;
}
