/* Defines a struct that kept.c only declares. */
#include <stddef.h>

struct private_state {
    long counts[5];
};

struct private_state *private_make(void *(*allocate)(size_t));

struct private_state *private_make(void *(*allocate)(size_t))
{
    return allocate(sizeof(struct private_state));
}
