/* Fetches files by build-id from the debuginfod servers in DEBUGINFOD_URLS, through elfutils'
 * client, which keeps them in its cache. Nothing else in symbols/ uses the network. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct debug_servers;

enum served_file {
    SERVED_DEBUG_FILE,
    SERVED_BINARY
};

/* Null if the client is missing, or if no server is set. `on_progress` gets a text for the user
 * during a download, and null after it. */
struct debug_servers *debug_servers_open(void (*on_progress)(const char *), struct error *error);
void debug_servers_close(struct debug_servers *servers);

/* The file's path in the cache, for the caller to free; or null. */
char *debug_servers_fetch(struct debug_servers *servers, enum served_file kind,
                          const uint8_t *build_id, size_t size);

/* The errno of the last request that failed other than by "not found", or 0. */
int debug_servers_failure(const struct debug_servers *servers);
