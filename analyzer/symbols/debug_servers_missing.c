/* Stands in for debug_servers.c in a build without libdebuginfod. */
#include "symbols/debug_servers.h"

struct debug_servers *debug_servers_open(void (*on_progress)(const char *), struct error *error)
{
    (void)on_progress;
    fail(error, BUILT_WITHOUT("--debuginfod", "libdebuginfod", "libdebuginfod-dev"));
    return NULL;
}

void debug_servers_close(struct debug_servers *servers)
{
    (void)servers;
}

char *debug_servers_fetch(struct debug_servers *servers, enum served_file kind,
                          const uint8_t *build_id, size_t size)
{
    (void)servers, (void)kind, (void)build_id, (void)size;
    return NULL;
}

int debug_servers_failure(const struct debug_servers *servers)
{
    (void)servers;
    return 0;
}
