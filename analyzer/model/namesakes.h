/* Tells apart the functions that share a name, such as two static ones called init, or the <module>
 * of two Python files. An inline function or a template stays one, wherever it is compiled in. */
#pragma once

#include "model/stacks.h"

struct namesakes {
    ARRAY(const char *) homes; /* by location */
};

struct namesakes namesakes_find(const struct stacks *stacks);
void namesakes_free(struct namesakes *namesakes);

/* The shortest end of its file's path that tells a function from the others of its name, such as
 * "net.c" or "json/__init__.py". With no file it is the module's. Null if the name is its alone. */
static inline const char *namesakes_home(const struct namesakes *namesakes,
                                         const struct frame *frame, uint32_t function)
{
    return frame->location_count ? namesakes->homes.items[frame->first_location + function] : NULL;
}
