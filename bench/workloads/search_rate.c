/* Prints the rates, in GB/s, of memcpy, of the shim's search and of its portable path, over memory
 * that is far larger than the caches. Usage: search_rate text|random PATTERNS ROUNDS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/clock.h"
#include "scan/search.h"

enum {
    BYTES = 256 << 20,
    PLANTED = 1000,
    PATTERNS_MAX = 16
};

static void count_hit(void *hits, uint32_t id, size_t offset)
{
    (void)id, (void)offset;
    ++*(size_t *)hits;
}

static void fill(uint8_t *memory, bool text)
{
    static const char prose[] =
        "{\"Name\": \"the quick-brown Fox\", \"id\": 1234567890, /jumps_over}\n";
    uint64_t state = 1;
    for (size_t i = 0; i < BYTES; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        memory[i] = text ? (uint8_t)prose[(state >> 33) % (sizeof prose - 1)] : state >> 56;
    }
}

static double rate_since(uint64_t start)
{
    return (double)BYTES / (double)(clock_ns(clock_gettime, CLOCK_MONOTONIC) - start);
}

static double search_rate(const struct search *search, const uint8_t *memory)
{
    size_t hits = 0;
    uint64_t start = clock_ns(clock_gettime, CLOCK_MONOTONIC);
    search_run(search, &(struct haystack){memory, BYTES, .found = count_hit, &hits});
    if (hits != PLANTED)
        abort();
    return rate_since(start);
}

static double copy_rate(uint8_t *to, const uint8_t *from)
{
    uint64_t start = clock_ns(clock_gettime, CLOCK_MONOTONIC);
    memcpy(to, from, BYTES);
    __asm__ volatile("" : : "r"(to) : "memory");
    return rate_since(start);
}

int main(int argc, char **argv)
{
    static const char *const patterns[PATTERNS_MAX] = {
        "REPLAY_SENTINEL:", "PRIVATE-KEY-MARK", "session=MARKED", "Bearer eyJmarked",
        "4111111111111111", "canary-7f3a9c",    "__PAYLOAD__",    "hunter2hunter2",
        "X-Secret: abc",    "<marked-row>",     "sk_test_marker", "DROPPED_FRAME#",
        "user@example.org", "tombstone!",       "0xDEADBEEFCAFE", "the evicted entry"};
    static uint8_t memory[BYTES + SEARCH_PADDING], copy[BYTES];
    static struct search search, portable;
    int count = argc == 4 ? atoi(argv[2]) : 0;
    if (count < 1 || count > PATTERNS_MAX)
        return fputs("usage: search_rate text|random PATTERNS ROUNDS\n", stderr), 2;

    fill(memory, strcmp(argv[1], "text") == 0);
    search_start(&search);
    for (int i = 0; i < count; i++)
        search_add(&search, i, (const uint8_t *)patterns[i], strlen(patterns[i]));
    for (size_t i = 0; i < PLANTED; i++)
        bytes_copy(memory + i * (BYTES / PLANTED), search.patterns[i % count].bytes,
                   search.patterns[i % count].size);
    portable = search;
    portable.vectors = false;

    double best[3] = {0};
    copy_rate(copy, memory); /* The first pays for the pages. */
    for (int round = atoi(argv[3]); round > 0; round--) {
        double rates[] = {copy_rate(copy, memory), search_rate(&search, memory),
                          search_rate(&portable, memory)};
        for (size_t i = 0; i < 3; i++)
            best[i] = rates[i] > best[i] ? rates[i] : best[i];
    }
    printf("%f %f %f\n", best[0], best[1], best[2]);
    return 0;
}
