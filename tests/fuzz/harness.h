/* Files, outputs and a run, for the targets that read with the analyzer. */
#pragma once

#include "gate/judgement.h"
#include "output/terminal.h"
#include "target.h"

/* Writes a file in a folder that goes when the process ends. Returns its path, which lasts. */
const char *scratch_file(const char *name, const void *bytes, size_t size);

/* Output that nobody reads. */
FILE *nowhere(void);
struct terminal narrow_terminal(void);

/* The replay of the stored trace, which has phases, owners, checkpoints, a leak and a child. */
const struct run *stored_run(void);

void print_verdict(const struct judgement *judgement);
void judge_stored_run(const struct policy *policy);
