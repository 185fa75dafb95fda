/* usage: crowded repeated|distinct
 *
 * Thousands of phases, owners, checkpoints, labels and counters, under few names or all different
 * ones. Round N holds a block of N bytes for a while, except that round 1234 holds 1 MiB. */
#include <heapsake.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 2000
};

static const char *name(const char *stem, int number)
{
    static char text[64];
    snprintf(text, sizeof text, "%s-%d", stem, number);
    return text;
}

int main(int argc, char **argv)
{
    int distinct = argc > 1 && strcmp(argv[1], "distinct") == 0;
    for (int round = 1; round <= ROUNDS; round++) {
        int number = distinct ? round : 0;
        heapsake_phase_begin(name("request", number));
        heapsake_owner_push(name("client", number));
        heapsake_label(name("label", number), "value");
        heapsake_counter(name("counter", number), round);
        heapsake_phase_begin("parse");
        free(malloc(round == 1234 ? 1 << 20 : round));
        heapsake_phase_end();
        if (round % 2)
            heapsake_checkpoint(name("served", number));
        heapsake_owner_pop();
        heapsake_phase_end();
    }
    return 0;
}
