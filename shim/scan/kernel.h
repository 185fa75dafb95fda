/* The pointers that the kernel keeps for the program, and hands back with an event. */
#pragma once

#include "format/record.h"

typedef void kernel_pointer_callback(enum kernel_holder holder, uintptr_t word);

/* It tries each descriptor by its number, since listing them would take a second free one. */
void kernel_each_pointer(unsigned descriptor_slots, kernel_pointer_callback *visit);
