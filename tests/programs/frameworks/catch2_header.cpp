#include <heapsake-catch2.h>
