/* A test suite made of its arguments: NAME=SIZE is a case that uses so many bytes. With NAME!SIZE
 * it loses them, and with NAME/SIZE it uses them in a phase, under an owner, at a checkpoint. With
 * NAME?SIZE it is skipped. */
#include <heapsake.h>
#include <stdlib.h>
#include <string.h>

static void *volatile kept;

static __attribute__((noinline)) void use(size_t size, char how)
{
    kept = malloc(size);
    if (how == '/') {
        heapsake_root("block", kept);
        heapsake_checkpoint("inside");
    }
    if (how != '!')
        free(kept);
    kept = NULL;
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        char *mark = arguments[i] + strlen(arguments[i]);
        while (!strchr("=!/?", *--mark)) {
        }
        char how = *mark;
        *mark = '\0';
        heapsake_case_begin(arguments[i]);
        if (how == '/') {
            heapsake_phase_begin("inner");
            heapsake_owner_push("parser");
        }
        use(strtoul(mark + 1, NULL, 10), how);
        if (how == '/') {
            heapsake_owner_pop();
            heapsake_phase_end();
        }
        if (how == '?')
            heapsake_case_skip();
        heapsake_case_end();
    }
}
