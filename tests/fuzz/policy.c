/* A policy file, and the verdict of its rules on the stored trace. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The stored policy names this file. */
    static const char suppressions[] = "# known\nleak:lose_a_block\n";
    static const char *written;
    written = written ?: scratch_file("schema-1.supp", suppressions, strlen(suppressions));

    CLEANUP(policy_free) struct policy policy = {0};
    struct error error;
    if (policy_read(&policy, scratch_file("policy.json", data, size), &error) == 0)
        judge_stored_run(&policy);
    return 0;
}
