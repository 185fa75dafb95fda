/* Picks the call sites that are worth showing. */
#pragma once

#include "model/process.h"

typedef ARRAY(struct site) site_list;

/* The `top` largest by each of bytes at the peak, bytes allocated, count and unfreed bytes, or with
 * 0, every site. They are in order of the first of those. The list is the caller's to free. */
site_list sites_rank(const struct process *process, size_t top);

/* The `top` with the most live bytes just now, or with 0, all that have any. */
site_list sites_rank_live(const struct process *process, size_t top);
