/* Takes the place of server.c in a build without libmicrohttpd. */
#include "viewer/server.h"

const char *const server_missing =
    BUILT_WITHOUT("view", "libmicrohttpd", "libmicrohttpd-dev") ", or use `report --html FILE`";

int serve(const struct page_source *source, uint16_t port, void (*wait)(const char *url),
          struct error *error)
{
    (void)source, (void)port, (void)wait;
    return fail(error, "%s", server_missing);
}
