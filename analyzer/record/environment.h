/* The variables that put a program under the shim. */
#pragma once

#include "base/error.h"
#include "format/clock.h"
#include "record/options.h"

typedef ARRAY(char *) environment;

/* The best clock for stamps on this machine, unless HEAPSAKE_CLOCK chooses one. */
enum stamp_clock environment_clock(void);

/* NAME=VALUE strings to set over our own. `spool` is an absolute path. */
int environment_build(const struct record_options *options, const char *spool,
                      environment *variables, struct error *error);
void environment_free(environment *variables);

/* The NAME=VALUE that passes the sentinel options to the shim, or null. The caller frees it. */
char *sentinels_variable(const struct record_options *options, struct error *error);
