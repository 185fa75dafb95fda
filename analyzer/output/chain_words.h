/* The wording of holders, pointers and cycles, on the terms of words.h. */
#pragma once

#include "output/words.h"

const char *article_of(const char *name); /* "a" or "an"; it is not to be freed */

/* "global cache in server, a Cache", "main: server, a std::unique_ptr<Server>" */
char *describe_holder(const struct run *run, const struct holder *holder);

/* ".next", "[·].name", or an empty text, from a member's path. With `in_container`, the path is
 * from the start of a container's element. */
char *describe_member_path(const char *path, bool in_container);

char *describe_chains_left_out(const struct chains *chains); /* null if none is */

char *describe_cycle_loss(const struct cycle *cycle); /* "2.13 MiB lost in 500 cycles" */

/* A part for each block on the way round: "Tree", "─.leaf→ Leaf", "─.tree→ Tree". */
word_list describe_cycle_loop(const struct cycle *cycle);

/* The same for a chain: "main: server", "─→ Server", "─.cache_[·].second→ Result". */
word_list describe_chain_path(const struct run *run, const struct chain *chain);
