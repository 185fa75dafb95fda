/* Finds the call sites behind one figure. Keeping them for every phase and owner would cost memory
 * for each occurrence; instead a second replay is told which few figures are wanted. */
#pragma once

#include "base/map.h"
#include "model/figures.h"

struct probe {
    uint32_t pid; /* with the next, which process image */
    uint64_t start_stamp;
    uint32_t phase, checkpoint; /* numbers from 1, or 0 */
    const char *owner;          /* or null */
    enum counted counted;
    uint64_t value; /* as the first replay found it */

    bool done;
    struct map site_index;
    ARRAY(struct site_share) sites; /* the largest first, once it is done */
};

typedef ARRAY(struct probe) probe_list;

/* In place of the model's own functions for a merge, when there are probes. */
void probed_events(void *image, const struct event *events, size_t count);
void probed_note(void *image, const struct event *event, const struct note *note);
void probed_end(void *image, struct image_end end);

void probes_free(probe_list *probes);
