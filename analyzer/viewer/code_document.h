/* What the page says of frames and stacks. Its types are in page/data/code.js. */
#pragma once

#include "query/breakdown.h"
#include "viewer/page.h"

/* The run's frames, and the trie of its stacks. */
void add_code(json_object *document, const struct run *run);

/* Lists the functions that --hide takes out, and the frame that names each site without them. The
 * page numbers the functions of all frames in one sequence. */
void add_hidden(json_object *document, const struct stacks *stacks, const filter *terms,
                const struct breakdown *breakdown);
