#include "watch/collector.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>

/* It is loaded only when it is wanted: it brings thirty libraries, which would slow every `record`.
 */
#define LIBRARY "libcurl.so.4"

/* clang-format off */
#define CURL_FUNCTIONS(X) \
    X(easy_init) X(easy_setopt) X(easy_getinfo) X(easy_strerror) X(easy_cleanup) X(slist_append) \
    X(slist_free_all) X(multi_init) X(multi_add_handle) X(multi_remove_handle) X(multi_perform) \
    X(multi_poll) X(multi_info_read) X(multi_cleanup)
/* clang-format on */

#define DECLARE(name) __typeof__(curl_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
static struct {
    CURL_FUNCTIONS(DECLARE)
} curl;

enum {
    TIMEOUT_MS = 3000,
    POLL_MS = 20,
    ITEMS_MAX = 1000
};

struct channel {
    struct otlp_request request;
    char *url;
    CURL *transfer;
    json_object *body; /* that is under way, or null */
    bool failing;
};

struct collector {
    struct channel channels[OTLP_SIGNALS];
    CURLM *transfers;
    struct curl_slist *headers;
    void (*warn)(const char *text);
};

static int load_library(struct error *error)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    bool whole = library;
#define LOAD(name) whole = whole && (curl.name = dlsym(library, "curl_" #name));
    CURL_FUNCTIONS(LOAD)
    return whole ? 0 : fail(error, "--otlp needs libcurl: %s", dlerror());
}

static size_t discard(char *bytes, size_t size, size_t count, void *context)
{
    (void)bytes;
    (void)context;
    return size * count;
}

/* A signal's own path, as other exporters' settings often have it, is taken for the base. */
static int base_length(const char *url)
{
    const char *path = strstr(url, "/v1/");
    size_t length = path && (!strcmp(path, "/v1/traces") || !strcmp(path, "/v1/metrics"))
                        ? (size_t)(path - url)
                        : strlen(url);
    return (int)(length - (url[length - 1] == '/'));
}

struct collector *collector_open(const char *url, const struct run *run,
                                 void (*warn)(const char *text), struct error *error)
{
    if (strncasecmp(url, "http://", strlen("http://")) != 0 &&
        strncasecmp(url, "https://", strlen("https://")) != 0) {
        fail(error, "--otlp takes a collector's URL, such as http://localhost:4318, not \"%s\"",
             url);
        return NULL;
    }
    if (load_library(error) < 0)
        return NULL;
    struct collector *collector = allocate(1, sizeof *collector);
    collector->warn = warn;
    collector->headers = curl.slist_append(
        must_exist(curl.slist_append(NULL, "Content-Type: application/json")), "Expect:");
    for (enum otlp_signal signal = 0; signal < OTLP_SIGNALS; signal++) {
        struct channel *channel = &collector->channels[signal];
        *channel = (struct channel){
            {run, .signal = signal},
            format_string("%.*s/v1/%s", base_length(url), url, otlp_signal_names[signal]),
            .transfer = must_exist(curl.easy_init())};
        curl.easy_setopt(channel->transfer, CURLOPT_URL, channel->url);
        curl.easy_setopt(channel->transfer, CURLOPT_HTTPHEADER, collector->headers);
        curl.easy_setopt(channel->transfer, CURLOPT_TIMEOUT_MS, (long)TIMEOUT_MS);
        curl.easy_setopt(channel->transfer, CURLOPT_WRITEFUNCTION, discard);
    }
    collector->transfers = must_exist(curl.multi_init());
    return collector;
}

static void end_transfer(struct collector *collector, struct channel *channel, CURLcode result)
{
    long status = 0;
    curl.easy_getinfo(channel->transfer, CURLINFO_RESPONSE_CODE, &status);
    bool failed = result != CURLE_OK || status / 100 != 2;
    AUTO_FREE char *cause = result ? format_string("%s", curl.easy_strerror(result))
                                   : format_string("HTTP status %ld", status);
    AUTO_FREE char *text =
        format_string("the collector takes no %s (%s); they are dropped until it does",
                      otlp_signal_names[channel->request.signal], cause);
    if (failed && !channel->failing)
        collector->warn(text);
    channel->failing = failed;
    curl.multi_remove_handle(collector->transfers, channel->transfer);
    json_object_put(channel->body);
    channel->body = NULL;
}

static void move_on(struct collector *collector)
{
    int count;
    curl.multi_perform(collector->transfers, &count);
    for (const CURLMsg *message; (message = curl.multi_info_read(collector->transfers, &count));)
        end_transfer(collector,
                     &collector->channels[message->easy_handle ==
                                          collector->channels[OTLP_METRICS].transfer],
                     message->data.result);
}

static void start(struct collector *collector, struct channel *channel)
{
    if (channel->body || !channel->request.count)
        return;
    channel->body = otlp_take(&channel->request);
    curl.easy_setopt(channel->transfer, CURLOPT_POSTFIELDS,
                     json_object_to_json_string_ext(channel->body, JSON_C_TO_STRING_PLAIN));
    curl.multi_add_handle(collector->transfers, channel->transfer);
}

static void await(struct collector *collector, const struct channel *channel)
{
    for (move_on(collector); channel->body; move_on(collector))
        curl.multi_poll(collector->transfers, NULL, 0, POLL_MS, NULL);
}

void collector_send(struct collector *collector)
{
    move_on(collector);
    for (enum otlp_signal signal = 0; signal < OTLP_SIGNALS; signal++)
        start(collector, &collector->channels[signal]);
    move_on(collector);
}

/* A collector that works is waited for, as when the start of a long trace is being caught up with.
 */
struct otlp_request *collector_request(struct collector *collector, enum otlp_signal signal)
{
    struct channel *channel = &collector->channels[signal];
    if (channel->request.count >= ITEMS_MAX) {
        if (!channel->failing)
            await(collector, channel);
        collector_send(collector);
        json_object_put(otlp_take(&channel->request));
    }
    return &channel->request;
}

void collector_close(struct collector *collector)
{
    collector_send(collector);
    for (struct channel *channel = collector->channels;
         channel < collector->channels + OTLP_SIGNALS; channel++) {
        await(collector, channel);
        if (!channel->failing)
            start(collector, channel);
        await(collector, channel);
        json_object_put(otlp_take(&channel->request));
        curl.easy_cleanup(channel->transfer);
        free(channel->url);
    }
    curl.multi_cleanup(collector->transfers);
    curl.slist_free_all(collector->headers);
    free(collector);
}
