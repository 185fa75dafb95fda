/* Makes each case of a GoogleTest program a phase, such as Parser.Small, and marks the children of
 * its death tests as meant to die. Include it in any one source file. Without the shim it does
 * nothing. */
#ifndef HEAPSAKE_GTEST_H
#define HEAPSAKE_GTEST_H

#include <gtest/gtest.h>
#include <pthread.h>

#include <cstdio>
#include <cstring>
#include <memory>

#include "heapsake-framework.h"

namespace heapsake_gtest
{

#if GTEST_HAS_DEATH_TEST
/* GoogleTest empties its last message just before it forks for a death test, and fills it in again
 * afterwards. So if the message is otherwise never empty, it tells such a fork from any other. */
inline void watch_for_death_tests()
{
    testing::internal::DeathTest::set_last_death_test_message("none");
}

inline void after_fork_in_child()
{
    if (testing::UnitTest::GetInstance()->current_test_info() &&
        !*testing::internal::DeathTest::LastMessage())
        heapsake_expect_death();
}
#else
inline void watch_for_death_tests()
{
}

inline void after_fork_in_child()
{
}
#endif

class Listener : public testing::EmptyTestEventListener
{
    struct EmptyTest : testing::Test {
        void TestBody() override
        {
        }
    };

    void OnTestStart(const testing::TestInfo &test) override
    {
        watch_for_death_tests();
        /* Each test object has a copy of the flags, and so of --gtest_filter. One that is live as
         * the phase begins takes its place in start_bytes, so the case is not charged for it. */
        const std::unique_ptr<EmptyTest> stand_in(new EmptyTest);
        char name[1026]; /* Not on the heap, for the same reason. The shim cuts a longer one. */
        std::snprintf(name, sizeof name, "%s.%s", test.test_suite_name(), test.name());
        heapsake_framework::begin_case(name);
    }

    void OnTestEnd(const testing::TestInfo &test) override
    {
        if (test.result()->Skipped())
            heapsake_case_skip();
        heapsake_case_end();
    }
};

/* The last listener is the nearest to each case, so no other's allocations count for it. By the
 * time that the environments are set up, main has added its own. */
class Environment : public testing::Environment
{
    void SetUp() override
    {
        if (!is_listening_)
            testing::UnitTest::GetInstance()->listeners().Append(new Listener);
        is_listening_ = true;
    }

    bool is_listening_ = false;
};

/* It is inline so that its flag is shared, if several files include this header. */
inline void install(int count, char **arguments)
{
    static bool installed = false;
    if (installed || !heapsake_api_2_())
        return;
    installed = true;
    heapsake_framework::disregard_output();
    testing::AddGlobalTestEnvironment(new Environment);
    pthread_atfork(nullptr, nullptr, after_fork_in_child);

    /* In the "threadsafe" style, a death test's child runs the program again with this flag. */
    static const char flag[] = "--" GTEST_FLAG_PREFIX_ "internal_run_death_test=";
    for (int i = 1; i < count; i++)
        if (std::strncmp(arguments[i], flag, sizeof flag - 1) == 0)
            heapsake_expect_death();
}

/* glibc passes a constructor the arguments of main. Elsewhere there is no shim to read them for. */
__attribute__((constructor)) static void start(int count, char **arguments)
{
    install(count, arguments);
}

} // namespace heapsake_gtest

#endif /* HEAPSAKE_GTEST_H */
