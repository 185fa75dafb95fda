/* The output of a run, which is the summary, a newline and every page, and its SHA-256. */
#pragma once

#include <stdio.h>

#include "model/pages.h"

struct output;

/* What is added is also written to `copy`, unless that is null. */
struct output *output_new(FILE *copy);

void output_add_summary(struct output *output, const struct snapshot *snapshot);
void output_add_pages(struct output *output, const struct snapshot *snapshot);

/* Prints the hash, sets it as the label `output_sha256`, and frees the output. */
void output_finish(struct output *output);
