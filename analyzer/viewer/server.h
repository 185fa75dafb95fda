/* Serves the page and its views to this machine alone, from one thread of its own. Other users, and
 * other sites in the same browser, are kept out by a token in the path and by the Host header. */
#pragma once

#include "viewer/page.h"

/* Why this build has no server, or null if it has one. */
extern const char *const server_missing;

/* Listens on `port`, or for 0 on any free one, and serves until `wait` returns. */
int serve(const struct page_source *source, uint16_t port, void (*wait)(const char *url),
          struct error *error);
