/* Splits a name from a perf map into function, file and line, where its form is known. */
#pragma once

#include "writer/named_frames.h"

/* The result points into `name`, which may be changed. */
struct frame_names perf_name_split(char *name);

/* Whether it has the form that `python -X perf` writes. */
bool perf_name_is_pythons(const char *name);
