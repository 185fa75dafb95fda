/* Two results files, with a form feed between them, and their comparison. With none, the one file
 * is compared with itself. */
#include "harness.h"
#include "output/comparison.h"

static void compare(const struct results files[SIDES])
{
    static const struct increase_limit limits[] = {{"peak_bytes", 5}, {"phases.a.frees", -1}};
    CLEANUP(comparison_free) struct comparison comparison = {0};
    struct error error;
    if (compare_results(&comparison, files, &(key_list){0}, &error) < 0)
        return;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        comparison_apply_limit(&comparison, &limits[i]);
    struct terminal terminal = narrow_terminal();
    comparison_text(&terminal, &comparison, 3);
    json_print(nowhere(), results_comparison_json(&comparison, files), false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *feed = memchr(data, '\f', size), *second = feed ? feed + 1 : data;
    const char *baseline = scratch_file("baseline", data, feed ? (size_t)(feed - data) : size);
    const char *candidate = scratch_file("candidate", second, data + size - second);
    struct results files[SIDES] = {0};
    struct error error;
    if (results_read(&files[BASELINE], baseline, &error) == 0 &&
        results_read(&files[CANDIDATE], candidate, &error) == 0)
        compare(files);
    results_free(&files[BASELINE]);
    results_free(&files[CANDIDATE]);
    return 0;
}
