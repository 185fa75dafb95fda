/* A file of suppressions, matched against the stored trace's leak. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(policy_free) struct policy policy = {0};
    struct error error;
    policy_add_option(&policy, "no-leaks", NULL, &error);
    if (policy_read_suppressions(&policy, scratch_file("leaks.supp", data, size), &error) == 0)
        judge_stored_run(&policy);
    return 0;
}
