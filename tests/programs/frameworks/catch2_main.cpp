/* The main of Catch2 2. Version 3 has a library for it. */
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>

#ifdef WITH_HEADER
#include <heapsake-catch2.h>
#endif
