/* Runs every unit test. CK_RUN_SUITE=NAME picks one suite. */
#include <stdlib.h>

#include "unit.h"

static SRunner *runner;

void unit_register(const char *name, void (*add_tests)(TCase *))
{
    Suite *suite = suite_create(name);
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 120);
    add_tests(tests);
    suite_add_tcase(suite, tests);
    if (!runner)
        runner = srunner_create(NULL);
    srunner_add_suite(runner, suite);
}

int main(void)
{
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
