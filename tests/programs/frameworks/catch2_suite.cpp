/* A suite for Catch2 2 or 3. */
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#ifdef WITH_HEADER
#include <heapsake-catch2.h>
#endif

#include "faults.h"

TEST_CASE("Parser.Small")
{
    small_case();
}

TEST_CASE("Parser.Tidy", "[tag]")
{
    if (has_fault("print"))
        std::puts("printed");
#ifdef SKIP
    if (has_fault("skip"))
        SKIP("there is no input");
#endif
    tidy_case();
}

TEST_CASE("a*b; [x], \"y\" ~\\ 'z'")
{
    SECTION("one")
    {
        use(5000);
    }
    SECTION("two")
    {
        use(9000);
        REQUIRE(escaped == nullptr);
    }
}
