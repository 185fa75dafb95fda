/* usage: deep_paths SCRIPT
 * Recurses as the file says: `l` and `r` go down through either of two lines, `u` goes up, and `!`
 * allocates a large block, each a byte larger than the last. Every level allocates a small one. */
#include <stdio.h>
#include <stdlib.h>

static FILE *script;
static size_t size = 10000000;

static void follow(void)
{
    free(malloc(1));
    for (int step; (step = getc(script)) != EOF && step != 'u';) {
        if (step == 'l')
            follow(); /* left */
        if (step == 'r')
            follow(); /* right */
        if (step == '!' && !malloc(size++))
            abort();
    }
}

int main(int argc, char **argv)
{
    script = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (script)
        follow();
    return !script;
}
