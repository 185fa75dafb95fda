/* The sentinels that are given as options, in each of their forms. */
#pragma once

#include "base/error.h"
#include "record/options.h"

/* The variable that hands them to the shim, as NAME=VALUE; the caller frees it. Null on failure. */
char *sentinels_variable(const struct record_options *options, struct error *error);
