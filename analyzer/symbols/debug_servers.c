#include "symbols/debug_servers.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

/* clang-format off */
#define CLIENT_FUNCTIONS(X) \
    X(begin) X(end) X(find_debuginfo) X(find_executable) X(set_progressfn)
/* clang-format on */

#define DECLARE(name) \
    __typeof__(debuginfod_##name) *name; /* NOLINT(bugprone-macro-parentheses) \
                                          */
struct debug_servers {
    CLIENT_FUNCTIONS(DECLARE)
    debuginfod_client *client;
    int failure;
};

static void (*show_progress)(const char *);

/* The library is loaded only now: it brings libcurl, which would slow every `record`. */
static bool load(struct debug_servers *servers)
{
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW);
    bool whole = library;
#define LOAD(name) whole = whole && (servers->name = dlsym(library, "debuginfod_" #name));
    CLIENT_FUNCTIONS(LOAD)
    return whole;
}

static int on_download(debuginfod_client *client, long done, long total)
{
    (void)client;
    AUTO_FREE char *text = total > 0 && done >= 0
                               ? format_string("downloading: %s of %s", human_bytes(done).text,
                                               human_bytes(total).text)
                               : NULL;
    show_progress(text ?: "asking debuginfod");
    return 0;
}

struct debug_servers *debug_servers_open(void (*on_progress)(const char *), struct error *error)
{
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR) ?: "";
    struct debug_servers *servers = allocate(1, sizeof *servers);
    if (!urls[strspn(urls, BLANKS)]) {
        fail(error, "--debuginfod has no server to ask: set DEBUGINFOD_URLS to one that you trust");
    } else if (!load(servers)) {
        fail(error, "--debuginfod needs libdebuginfod: %s", dlerror());
    } else {
        servers->client = must_exist(servers->begin());
        show_progress = on_progress;
        servers->set_progressfn(servers->client, on_download);
        return servers;
    }
    free(servers);
    return NULL;
}

void debug_servers_close(struct debug_servers *servers)
{
    if (servers)
        servers->end(servers->client);
    free(servers);
}

char *debug_servers_fetch(struct debug_servers *servers, enum served_file kind,
                          const uint8_t *build_id, size_t size)
{
    char *path = NULL;
    int result = (kind == SERVED_BINARY ? servers->find_executable : servers->find_debuginfo)(
        servers->client, build_id, (int)size, &path);
    show_progress(NULL);
    if (result >= 0)
        close(result);
    else if (result != -ENOENT)
        servers->failure = -result;
    return result >= 0 ? path : NULL;
}

int debug_servers_failure(const struct debug_servers *servers)
{
    return servers->failure;
}
