/* The program of the stored trace of cases, loops, exemptions and owner rules. */
#include <heapsake.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;

const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:__strdup\n";
}

static void parse(void)
{
    heapsake_case_begin("Parser.Small");
    kept = malloc(40);
    kept = strdup("vendor");
    heapsake_ignore(kept = malloc(100));
    heapsake_ignore_begin();
    kept = malloc(200);
    heapsake_ignore_end();
    kept = NULL;
    heapsake_case_end();
}

static void measure(void)
{
    heapsake_case_begin("split/10");
    free(malloc(5000));
    heapsake_loop_begin();
    for (int i = 0; i < 6; i++)
        free(malloc(10));
    heapsake_loop_end();
    heapsake_iterations(4);
    heapsake_case_end();
}

int main(void)
{
    parse();
    measure();
    if (fork() == 0) {
        heapsake_expect_death();
        abort();
    }
    wait(NULL);
}
