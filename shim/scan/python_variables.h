/* Says where the globals of Python's modules are, and the locals of its running functions. The
 * interpreter's own lists lead to each of them, so a chain may as well start there. */
#pragma once

#include "scan/python_names.h"

void python_note_variables(struct python_scan *scan);
