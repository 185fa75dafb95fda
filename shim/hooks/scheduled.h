/* Takes the checkpoints that scan/schedule.h finds due, and hooks the end of `main` for one. */
#pragma once

#include <stdbool.h>

/* For a thread that is about to enter a hook. Returns whether it took one. */
bool scheduled_take_due(void);

/* Has one function called after the program's constructors, just before main. */
void scheduled_call_before_main(void (*function)(void));
