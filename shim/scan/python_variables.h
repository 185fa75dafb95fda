/* Says where Python's variables are: the globals of modules, the locals of functions, and the
 * attributes of classes. The scan's note must be empty before each call, and is afterwards. */
#pragma once

#include "scan/python_names.h"

/* The globals, and the locals of the functions that are running. The interpreter's own lists lead
 * to each of them, so a chain may as well start there. */
void python_note_roots(struct python_scan *scan);

void python_note_locals(struct python_scan *scan, enum python_scope kind, uintptr_t frame);

/* `name` is the number of the module's or the class's. */
void python_note_namespace(struct python_scan *scan, enum python_scope kind, uint32_t name,
                           uintptr_t dict);
