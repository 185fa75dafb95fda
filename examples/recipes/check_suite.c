/* A Check suite. A checked fixture makes each test a case, with the test's name. */
#include <check.h>
#include <heapsake.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static void begin_case(void)
{
    heapsake_case_begin(tcase_name());
}

START_TEST(copies_a_name)
{
    char *copy = strdup("a name");
    ck_assert_str_eq(copy, "a name");
    free(copy);
}
END_TEST

START_TEST(aborts)
{
    heapsake_expect_death();
    abort();
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("names");
    TCase *copying = tcase_create("copying");
    tcase_add_checked_fixture(copying, begin_case, heapsake_case_end);
    tcase_add_test(copying, copies_a_name);
    tcase_add_test_raise_signal(copying, aborts, SIGABRT);
    suite_add_tcase(suite, copying);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
