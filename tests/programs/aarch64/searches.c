/* Searches random texts with NEON and without, and prints how many hits the two agreed on. */
#include <string.h>

#include "../hazards/expect.h"
#include "scan/search.h"

enum {
    ROUNDS = 600,
    TEXT_MAX = 700,
    PATTERNS_MAX = 20,
    PATTERN_MAX = 12
};

static uint8_t text[TEXT_MAX + SEARCH_PADDING], found[2][PATTERNS_MAX][TEXT_MAX];
static struct search search;
static unsigned seed = 1;
static size_t vector_hits;

static size_t choose(size_t count)
{
    return (size_t)rand_r(&seed) % count;
}

static void on_hit(void *context, uint32_t id, size_t offset)
{
    (void)context;
    found[search.vectors][id][offset]++;
    vector_hits += search.vectors;
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        /* Few letters make many near misses. The padding has them too, and must not match. */
        size_t size = choose(TEXT_MAX), letters = (size_t)1 << choose(9), first = choose(256);
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = first + 37 * choose(letters);
        search_start(&search);
        EXPECT(search.vectors);
        for (size_t id = 0, count = 1 + choose(PATTERNS_MAX); id < count; id++)
            search_add(&search, id, text + choose(size + 1), 1 + choose(PATTERN_MAX));

        const struct haystack haystack = {text, size, choose(size / 4 + 1), .found = on_hit};
        memset(found, 0, sizeof found);
        search_run(&search, &haystack);
        search.vectors = false;
        search_run(&search, &haystack);
        EXPECT(memcmp(found[0], found[1], sizeof found[0]) == 0);
    }
    SAY("%zu\n", vector_hits);
    return 0;
}
