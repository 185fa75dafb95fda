/* usage: hash_order KEYS ROUNDS
 * Each round fills a table, and empties it in an order that is random but the same every time. A
 * key has a name and two values, which are made in separate passes. Neighbours differ in size, and
 * some blocks are never freed, which tells if one is taken for another. */
#include <stdlib.h>

enum {
    SIZES = 7,
    KEPT_ONE_IN = 50
};

struct entry {
    void *name, *first, *second;
};

static void shuffle(struct entry *entries, size_t count)
{
    unsigned seed = 1;
    for (size_t i = count; i > 1; i--) {
        struct entry *other = &entries[rand_r(&seed) % i], last = entries[i - 1];
        entries[i - 1] = *other;
        *other = last;
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    size_t keys = strtoul(argv[1], NULL, 10);
    struct entry *entries = calloc(keys, sizeof *entries);
    for (unsigned long rounds = strtoul(argv[2], NULL, 10); rounds; rounds--) {
        for (size_t i = 0; i < keys; i++) {
            entries[i].name = malloc(1 + i % SIZES);
            entries[i].first = malloc(100 + i % SIZES);
        }
        for (size_t i = 0; i < keys; i++)
            entries[i].second = malloc(20 + i % SIZES);
        shuffle(entries, keys);
        for (size_t i = 0; i < keys; i++) {
            free(entries[i].first);
            free(entries[i].second);
            if (i % KEPT_ONE_IN)
                free(entries[i].name);
        }
    }
    free(entries);
    return 0;
}
