/* Takes the place of server.c in a build without libmicrohttpd. */
#include "viewer/server.h"

const char *const server_missing =
    BUILT_WITHOUT("view", "libmicrohttpd", "libmicrohttpd-dev") ", or use `report --html FILE`";

int server_start(struct server *server, uint16_t port, struct error *error)
{
    (void)server, (void)port;
    return fail(error, "%s", server_missing);
}

void server_stop(struct server *server)
{
    (void)server;
}
