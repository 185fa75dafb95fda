/* Tells whether Python kept objects where heapsake sees no blocks. */
#pragma once

#include "model/run.h"

/* A warning, or null if every object was a block or the process ran no Python. */
const char *describe_python_arenas(const struct run *run, const struct process *process);
