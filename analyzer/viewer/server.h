/* Serves the page and its views to this machine alone, from one thread of its own. Other users, and
 * other sites in the same browser, are kept out by a token in the path and by the Host header. */
#pragma once

#include "viewer/page.h"

struct server {
    const struct history *history;
    size_t top;

    char *url;
    struct secret token;
    char *page;
    size_t page_size;
    struct MHD_Daemon *daemon;
};

/* Why this build has no server, or null if it has one. */
extern const char *const server_missing;

/* Port 0 picks a free port. */
int server_start(struct server *server, uint16_t port, struct error *error);
void server_stop(struct server *server);
