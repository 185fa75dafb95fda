/* The ways in which a program says that a block is no leak: heapsake.h's, and LeakSanitizer's. */
#pragma once

#include <stddef.h>

#include "base/sys.h"

EXPORT void heapsake_ignore(const void *block);
EXPORT void heapsake_ignore_begin(void);
EXPORT void heapsake_ignore_end(void);
EXPORT void heapsake_root_region_add(const void *start, size_t size);
EXPORT void heapsake_root_region_remove(const void *start, size_t size);

/* Once in a process: finds the functions that a program defines for LeakSanitizer. */
void exemptions_prepare(void);

/* Calls those functions, and records their answers. A checkpoint that judges leaks must follow. */
void exemptions_ask_program(void);
