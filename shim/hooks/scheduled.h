/* Takes the checkpoints that scan/schedule.h finds due, and hooks the end of `main` for one. */
#pragma once

#include <stdbool.h>

/* For a thread that is about to enter a hook. Returns whether it took one. */
bool scheduled_take_due(void);
