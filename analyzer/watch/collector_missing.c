/* Takes the place of collector.c in a build without libcurl. No collector can be opened, so the
 * other functions are never called. */
#include "watch/collector.h"

struct collector *collector_open(const char *url, const struct run *run, warn_function *warn,
                                 struct error *error)
{
    (void)url, (void)run, (void)warn;
    fail(error, BUILT_WITHOUT("--otlp", "libcurl", "libcurl4-openssl-dev"));
    return NULL;
}

struct otlp_request *collector_request(struct collector *collector, enum otlp_signal signal)
{
    (void)collector, (void)signal;
    abort();
}

void collector_send(struct collector *collector)
{
    (void)collector;
    abort();
}

void collector_close(struct collector *collector)
{
    (void)collector;
    abort();
}
