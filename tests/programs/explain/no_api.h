/* Included first, it turns an example into a program that takes no checkpoint of its own. */
#include <heapsake.h>

#define heapsake_checkpoint(name) ((void)(name))
