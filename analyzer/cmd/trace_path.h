/* The -o of the commands that record, which may be a pattern: see format/path_pattern.h. */
#pragma once

#include "record/environment.h"

/* Fills in the options' output, if they have one, or gives up. A process calls it once. */
void fill_in_output_for(struct record_options *options, uint32_t pid);

/* The same with our own pid. It also says on stderr what a pattern has become. */
void fill_in_output(struct record_options *options);
