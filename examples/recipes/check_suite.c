/* A Check suite, in its default forking mode. Leaks need no change to it; a phase adds a budget. */
#include <check.h>
#include <heapsake.h>
#include <stdlib.h>
#include <string.h>

START_TEST(copies_a_name)
{
    heapsake_phase_begin("copy");
    char *copy = strdup("Ada Lovelace");
    heapsake_phase_end();
    ck_assert_str_eq(copy, "Ada Lovelace");
    free(copy);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("names");
    TCase *copying = tcase_create("copying");
    tcase_add_test(copying, copies_a_name);
    suite_add_tcase(suite, copying);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
