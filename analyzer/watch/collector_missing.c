/* Takes the place of collector.c in a build without libcurl. No collector can be opened, so the
 * other functions are never called. */
#include "watch/collector.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct collector *collector_open(const char *url, const struct run *run,
                                 void (*warn)(const char *text), struct error *error)
{
    fail(error, BUILT_WITHOUT("--otlp", "libcurl", "libcurl4-openssl-dev"));
    return NULL;
}

struct otlp_request *collector_request(struct collector *collector, enum otlp_signal signal)
{
    abort();
}

void collector_send(struct collector *collector)
{
    abort();
}

void collector_close(struct collector *collector)
{
    abort();
}
