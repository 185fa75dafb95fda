/* Knows by its name a function that only stands in for the allocator, such as xmalloc, g_malloc0 or
 * PyMem_RawMalloc. It goes by whole words, so preallocate_pool and realloc_table are not such. */
#pragma once

#include "base/name_tree.h"

/* `function` is a path. */
bool is_wrapper_name(const struct name_node *function);
