/* Takes the steps on its command line, each of them VERB or VERB:NAME or VERB:NAME:VALUE. It
 * allocates only where a step says so. */
#include <heapsake.h>
#include <stdlib.h>
#include <string.h>

static char *blocks[64];
static size_t count;

static void take(const char *verb, const char *name, const char *value)
{
    if (strcmp(verb, "new") == 0)
        blocks[count++] = calloc(1, strtoul(name, NULL, 10));
    else if (strcmp(verb, "free") == 0)
        free(blocks[--count]);
    else if (strcmp(verb, "lose") == 0)
        blocks[--count] = NULL;
    else if (strcmp(verb, "fill") == 0)
        memcpy(blocks[count - 1], name, strlen(name) + 1);
    else if (strcmp(verb, "begin") == 0)
        heapsake_phase_begin(name);
    else if (strcmp(verb, "end") == 0)
        heapsake_phase_end();
    else if (strcmp(verb, "owner") == 0)
        heapsake_owner_push(name);
    else if (strcmp(verb, "root") == 0)
        heapsake_root(name, blocks[count - 1]);
    else if (strcmp(verb, "unroot") == 0)
        heapsake_root(name, NULL);
    else if (strcmp(verb, "checkpoint") == 0)
        heapsake_checkpoint(name);
    else if (strcmp(verb, "counter") == 0)
        heapsake_counter(name, strtol(value, NULL, 10));
    else if (strcmp(verb, "label") == 0)
        heapsake_label(name, value);
    else if (strcmp(verb, "exit") == 0)
        exit((int)strtol(name, NULL, 10));
    else
        abort();
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *rest = argv[i];
        const char *verb = strsep(&rest, ":");
        const char *name = strsep(&rest, ":");
        take(verb, name ?: "", rest ?: "");
    }
    return 0;
}
