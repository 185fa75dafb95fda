/* Rewrites a parsed name as a programmer would have written it: std::string and Vec<String>, with
 * no default arguments, inline namespaces or ABI tags. */
#pragma once

#include "base/name_tree.h"

void name_simplify(struct name_node *node);
