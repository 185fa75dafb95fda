/* The tallies of the selected blocks, in every grouping that the viewer shows. */
#pragma once

#include "query/selection.h"

enum {
    SIZE_CLASSES = 64
};

/* In each tally, `live` is what was never freed, and `at_peak` what was live at the selection's
 * `measured_tick`. */
struct breakdown {
    struct tally total;
    struct tallies sites, threads;    /* by stack and tid */
    ARRAY(uint32_t) groups;           /* that have a selected span */
    struct tallies owners, processes; /* by index in the history */
    struct tallies phases;            /* by number in `paths`; each includes those nested in it */
    struct names paths;
    struct amount sizes[SIZE_CLASSES]; /* class N is up to 2^N bytes, and over half of that */
};

void breakdown_make(struct breakdown *breakdown, const struct selection *selection);
void breakdown_free(struct breakdown *breakdown);
