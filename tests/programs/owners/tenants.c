/* Follows the lines of its input, each of a letter, a tenant's number and a value:
 *   b  begins the phase of that number      e  ends a phase
 *   a  gives the tenant a new block of that size, in place of its last; 0 is none
 *   c  sets the tenant's counter */
#include <heapsake.h>
#include <stdio.h>
#include <stdlib.h>

static void *blocks[1 << 16];

int main(void)
{
    char line[64], name[32];
    while (fgets(line, sizeof line, stdin)) {
        char *rest;
        unsigned short number = strtoul(line + 1, &rest, 10);
        long value = strtol(rest, NULL, 10);
        snprintf(name, sizeof name, "n%u", number);
        if (line[0] == 'b') {
            heapsake_phase_begin(name);
        } else if (line[0] == 'e') {
            heapsake_phase_end();
        } else if (line[0] == 'c') {
            heapsake_counter(name, value);
        } else {
            heapsake_owner_push(name);
            free(blocks[number]);
            blocks[number] = value ? malloc(value) : NULL;
            heapsake_owner_pop();
        }
    }
    return 0;
}
