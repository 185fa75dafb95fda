/* A policy file, the verdict of its rules on the stored trace, and its text after a refresh. */
#include <assert.h>

#include "base/json_input.h"
#include "base/text_file.h"
#include "gate/refresh.h"
#include "harness.h"

static void refresh(const char *path)
{
    struct error error;
    AUTO_FREE char *text = text_file_read(path, SIZE_MAX / 2, &error), *refreshed = NULL;
    CLEANUP(json_release)
    json_object *fresh =
        json_tokener_parse("{'written_with_headroom': 5, 'phases': {'load': {'case': true, "
                           "'measured': {'added_peak_bytes': 7}}, 'new': {'case': true}}}");
    size_t size;
    FILE *out = must_exist(open_memstream(&refreshed, &size));
    policy_refresh(text, fresh, out);
    fclose(out);
    CLEANUP(json_release) json_object *parsed = json_parse(refreshed, path, 1, &error);
    assert(json_object_object_get(json_object_object_get(parsed, "phases"), "new"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The stored policy names this file. */
    static const char suppressions[] = "# known\nleak:lose_a_block\n";
    static const char *written;
    written = written ?: scratch_file("schema-1.supp", suppressions, strlen(suppressions));

    CLEANUP(policy_free) struct policy policy = {0};
    struct error error;
    const char *path = scratch_file("policy.json", data, size);
    if (policy_read(&policy, path, &error) == 0) {
        judge_stored_run(&policy);
        refresh(path);
    }
    return 0;
}
