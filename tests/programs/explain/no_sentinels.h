/* Included first, it turns an example into a program that marks no payload. */
#include <heapsake.h>

#define heapsake_sentinel(name, bytes, size) ((void)(name), (void)(bytes), (void)(size))
