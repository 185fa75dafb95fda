/* The JSON that the page is drawn from. page/types.js describes it; it is no stable interface. */
#pragma once

#include "base/json.h"
#include "query/selection.h"

/* What no filter changes. */
json_object *run_document(const struct run *run, size_t top);

/* What a filter lets through, with the window's timeline. Null if it names what the run lacks. */
json_object *view_document(const struct history *history, const filter *terms, struct range window,
                           struct error *error);

/* A frame has a number for each of its functions, and at least one; they run on across frames. */
static inline uint32_t frame_function_count(const struct frame *frame)
{
    return frame->location_count ?: 1;
}
