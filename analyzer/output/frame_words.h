/* The wording of frames and sites, with short names. As in words.h, each text is the caller's to
 * free. One that is too wide for its place can be narrowed by fit_names, as tables do. */
#pragma once

#include "model/run.h"

#define TRUNCATED_STACK "(no more of the stack is known)"

char *describe_frame(const struct source_frame *frame);       /* "parse at json.c:12" */
char *describe_frame_name(const struct source_frame *frame);  /* "parse", or module+offset */
char *describe_frame_place(const struct source_frame *frame); /* "json.c:12", a module, or null */

/* The same for the user's frame of a stack. */
char *describe_site(const struct run *run, uint32_t stack);
char *describe_site_function(const struct run *run, uint32_t stack); /* bare: "Cache::put" */
char *describe_site_place(const struct run *run, uint32_t stack);    /* never null */
