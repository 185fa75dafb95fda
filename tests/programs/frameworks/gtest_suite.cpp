/* A GoogleTest suite that does not include heapsake's header: another of its files does. */
#include <gtest/gtest.h>
#include <heapsake.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string>

#include "faults.h"

TEST(Parser, Small)
{
    small_case();
}

TEST(Parser, Tidy)
{
    tidy_case();
}

TEST(Parser, Empty)
{
}

TEST(Parser, Staged)
{
    if (has_fault("unstaged"))
        return;
    if (has_fault("skip"))
        GTEST_SKIP() << "there is no input";
    heapsake_phase_begin("lex");
    use(3000);
    if (!has_fault("unended"))
        heapsake_phase_end();
    if (has_fault("twice"))
        heapsake_phase_end();
}

TEST(Parser, Skipped)
{
    GTEST_SKIP();
}

TEST(Parser, DISABLED_Off)
{
    lose(1);
}

class Sized : public testing::TestWithParam<int>
{
};

TEST_P(Sized, Uses)
{
    use(has_fault("late") ? 50000 : GetParam());
}
INSTANTIATE_TEST_SUITE_P(Some, Sized, testing::Values(2000, 4000));

/* Only a death test's child may die, even in a case that has one. */
TEST(Dying, Forked)
{
    EXPECT_DEATH(std::abort(), "");
    EXPECT_EXIT(std::exit(3), testing::ExitedWithCode(3), "");
    if (has_fault("crash") && fork() == 0)
        std::abort();
    wait(nullptr);
}

TEST(Dying, RunAgain)
{
    testing::GTEST_FLAG(death_test_style) = "threadsafe";
    EXPECT_DEATH(std::abort(), "");
    EXPECT_EXIT(std::exit(3), testing::ExitedWithCode(3), "");
}

#ifdef WITH_MOCKS
#include <gmock/gmock.h>

struct Store {
    MOCK_METHOD(int, get, (int));
};

/* Whichever runs first sets up gMock's tables. */
TEST(Mocks, First)
{
    Store store;
    EXPECT_CALL(store, get(1)).WillOnce(testing::Return(2));
    EXPECT_EQ(store.get(1), 2);
}

TEST(Mocks, Second)
{
    testing::NiceMock<Store> store;
    SCOPED_TRACE("a trace");
    EXPECT_CALL(store, get(testing::_)).Times(1);
    store.get(1);
}
#endif

struct Extra : testing::Test {
    void TestBody() override
    {
    }
};

/* What another listener allocates is not the case's. */
struct Logger : testing::EmptyTestEventListener {
    void OnTestStart(const testing::TestInfo & /* test */) override
    {
        use(70000);
    }

    void OnTestEnd(const testing::TestInfo & /* test */) override
    {
        use(70000);
    }
};

/* EXTRA_CASES is how many empty cases to add. */
__attribute__((constructor)) static void add_listener_and_cases()
{
    testing::UnitTest::GetInstance()->listeners().Append(new Logger);
    const char *count = std::getenv("EXTRA_CASES");
    for (long i = 0; count && i < std::strtol(count, nullptr, 10); i++)
        testing::RegisterTest("Extra", ("Case" + std::to_string(i)).c_str(), nullptr, nullptr,
                              __FILE__, __LINE__, []() -> testing::Test * { return new Extra; });
}
