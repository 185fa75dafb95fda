/* Finds the pointers that the kernel keeps for the program: user data of epoll and timers. */
#pragma once

#include "format/record.h"

typedef void kernel_pointer_callback(enum kernel_holder holder, uintptr_t word);

/* Tries each descriptor number in turn: listing /proc's folder would take a second descriptor. */
void kernel_each_pointer(unsigned descriptor_slots, kernel_pointer_callback *visit);
