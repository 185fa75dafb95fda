/* The bytes of each container over time.
 *
 * Checkpoints are few, but the live bytes of each site are known at every sample. So a checkpoint
 * says which containers a site fills, and the sites' bytes then give each container's over time. A
 * site that no checkpoint has seen stands for itself, by its line. So does the one site of a
 * process with no stacks, which is its whole heap and tells nothing of any container. */
#pragma once

#include "explain/study.h"

/* The bytes of a container or a line, at each of the study's samples. */
struct held_series {
    uint64_t *bytes;
    uint64_t key;
    const struct checkpoint *checkpoint; /* this and the next are null for a line */
    const struct container_share *container;
    uint32_t stack;      /* of its largest site */
    uint64_t site_bytes; /* that site's most */
    double major_bytes;  /* the most that it gets from sites of which it has a fair part */
    double minor_bytes;  /* and from the others */
    bool is_estimate;    /* it shares a site with another */
    bool is_told;        /* as growth or as the spike */
};

struct routing {
    const struct run *run;
    const struct study *study;
    ARRAY(struct site_facts) sites;
    ARRAY(struct route) routes;
    ARRAY(struct held_series) series;
    struct map site_index, series_index;
};

struct routing routing_of(const struct run *run, const struct study *study);
void routing_free(struct routing *routing);

/* Shares a site's bytes out among `sums`, which is by series. */
void routing_add_site(struct routing *routing, const struct site_bytes *site, uint64_t *sums);
