#include "watch/collector.h"

#include <dlfcn.h>

#include "base/now.h"
#include "base/text.h"
#include "base/units.h"
#include "format/hash.h"
#include "watch/headers.h"

enum {
    TIMEOUT_MS = 10000, /* as OTLP exporters have by default */
    POLL_MS = 20,
    ITEMS_MAX = 1000,
    ITEMS_BETWEEN_POLLS = 50,
    BACKLOG_BYTES_MAX = 32 << 20,
    ANSWER_BYTES_MAX = 4 << 20,
    MESSAGE_COLUMNS = 400,
    RETRIES_MAX = 5,
    FIRST_BACKOFF_MS = 250,
    RETRY_AFTER_SECONDS_MAX = 24 * 60 * 60,
    /* After the run has ended, a channel waits at most this long in all between retries. */
    CLOSING_PAUSES_MS = 30000,
};

/* The requests of one OTLP signal: traces or metrics. */
struct channel {
    struct otlp_request request;
    char *url;
    struct headers headers;
    CURL *transfer;
    ARRAY(char *) backlog; /* request bodies still to send, the oldest first */
    size_t backlog_bytes;
    bool busy; /* the first of them is being sent */
    ARRAY(char) answer;

    unsigned retries; /* of the first body */
    long status;      /* of the last answer */
    uint64_t paused_until_ms, closing_pauses_ms;

    uint64_t rejected, rejected_at_warning; /* spans or points, in partial successes */
    bool warned_of_remark;
};

struct collector {
    struct channel channels[OTLP_SIGNALS], *end;
    CURLM *transfers;
    warn_function *warn;
    bool warned, warned_of_cut, closing;
    unsigned items;
};

static const struct {
    const char *noun, *rejected_key;
} item_kinds[OTLP_SIGNALS] = {{"span", "rejectedSpans"}, {"data point", "rejectedDataPoints"}};

struct libcurl curl;

static int libcurl_load(struct error *error)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    bool whole = library;
#define LOAD(name) whole = whole && (curl.name = dlsym(library, "curl_" #name));
    CURL_FUNCTIONS(LOAD)
    return whole ? 0 : fail(error, "--otlp needs libcurl: %s", dlerror());
}

static uint64_t now_ms(void)
{
    return now_ns() / 1000000;
}

/* libcurl's write callback. Returning 0 fails the transfer. */
static size_t keep_answer(char *bytes, size_t size, size_t count, void *context)
{
    struct channel *channel = context;
    if (channel->answer.count + size * count > ANSWER_BYTES_MAX)
        return 0;
    array_append(&channel->answer, bytes, size * count);
    return size * count;
}

/* The URL's length without a final slash, /v1/traces or /v1/metrics: users often copy those from
 * another exporter's settings. */
static int base_length(const char *url)
{
    const char *path = strstr(url, "/v1/");
    size_t length = path && (!strcmp(path, "/v1/traces") || !strcmp(path, "/v1/metrics"))
                        ? (size_t)(path - url)
                        : strlen(url);
    return (int)(length - (url[length - 1] == '/'));
}

static void collector_free(struct collector *collector)
{
    for (struct channel *channel = collector->channels; channel < collector->end; channel++) {
        curl.easy_cleanup(channel->transfer);
        headers_free(&channel->headers);
        array_free(&channel->backlog);
        array_free(&channel->answer);
        free(channel->url);
    }
    curl.multi_cleanup(collector->transfers);
    free(collector);
}

static void queue_request(void *context, struct otlp_request *request);

struct collector *collector_open(const char *url, const struct run *run, warn_function *warn,
                                 struct error *error)
{
    if (strncasecmp(url, "http://", strlen("http://")) != 0 &&
        strncasecmp(url, "https://", strlen("https://")) != 0) {
        fail(error, "--otlp takes a collector's URL, such as http://localhost:4318, not \"%s\"",
             url);
        return NULL;
    }
    if (libcurl_load(error) < 0)
        return NULL;
    struct collector *collector = allocate(1, sizeof *collector);
    collector->warn = warn;
    collector->end = collector->channels + OTLP_SIGNALS;
    for (enum otlp_signal signal = 0; signal < OTLP_SIGNALS; signal++) {
        struct channel *channel = &collector->channels[signal];
        *channel = (struct channel){
            {run, signal, queue_request, .context = collector},
            format_string("%.*s/v1/%s", base_length(url), url, otlp_signal_names[signal]),
            .transfer = must_exist(curl.easy_init())};
        if (headers_read(&channel->headers, signal, error) < 0) {
            collector_free(collector);
            return NULL;
        }
        curl.easy_setopt(channel->transfer, CURLOPT_URL, channel->url);
        curl.easy_setopt(channel->transfer, CURLOPT_HTTPHEADER, channel->headers.list);
        curl.easy_setopt(channel->transfer, CURLOPT_TIMEOUT_MS, (long)TIMEOUT_MS);
        curl.easy_setopt(channel->transfer, CURLOPT_WRITEFUNCTION, keep_answer);
        curl.easy_setopt(channel->transfer, CURLOPT_WRITEDATA, channel);
    }
    collector->transfers = must_exist(curl.multi_init());
    return collector;
}

static void warn_of_loss(struct collector *collector, const struct channel *channel,
                         const char *cause)
{
    if (collector->warned)
        return;
    collector->warn("the collector did not take some %s (%s); what it does not take is dropped",
                    otlp_signal_names[channel->request.signal], cause);
    collector->warned = true;
}

static void drop_oldest(struct channel *channel)
{
    char **bodies = channel->backlog.items;
    channel->backlog_bytes -= strlen(*bodies);
    channel->retries = 0;
    free(*bodies);
    memmove(bodies, bodies + 1, --channel->backlog.count * sizeof *bodies);
}

static void drop_all(struct channel *channel)
{
    while (channel->backlog.count)
        drop_oldest(channel);
}

/* Warns of the first answer that rejects items, and of the first that only has a message. */
static void note_partial_success(struct collector *collector, struct channel *channel)
{
    enum otlp_signal signal = channel->request.signal;
    array_push(&channel->answer, '\0');
    CLEANUP(json_release) json_object *answer = json_tokener_parse(channel->answer.items);
    json_object *partial = json_object_object_get(answer, "partialSuccess");
    /* This also reads a number from a string, which is how OTLP spells those of 64 bits. */
    int64_t rejected =
        json_object_get_int64(json_object_object_get(partial, item_kinds[signal].rejected_key));
    const char *message =
        json_object_get_string(json_object_object_get(partial, "errorMessage")) ?: "";
    if (rejected > 0)
        channel->rejected += rejected;
    if (rejected > 0 ? channel->rejected_at_warning != 0 : !*message || channel->warned_of_remark)
        return;
    AUTO_FREE char *hidden = headers_hidden_in(&channel->headers, message);
    AUTO_FREE char *shown = text_for_terminal(hidden, MESSAGE_COLUMNS);
    if (rejected > 0) {
        collector->warn("the collector rejected %s%s%s",
                        human_many(rejected, item_kinds[signal].noun).text, *shown ? ": " : "",
                        shown);
        channel->rejected_at_warning = rejected;
    } else {
        collector->warn("the collector took the %s, and says: %s", otlp_signal_names[signal],
                        shown);
        channel->warned_of_remark = true;
    }
}

/* OTLP forbids a retry after any other status. */
static bool is_retryable(long status)
{
    return status == 429 || status == 502 || status == 503 || status == 504;
}

static uint64_t pause_ms(const struct channel *channel)
{
    /* libcurl turns a date into seconds from now, and gives 0 if there is no such header. */
    curl_off_t seconds = 0;
    curl.easy_getinfo(channel->transfer, CURLINFO_RETRY_AFTER, &seconds);
    if (seconds > 0)
        return MIN(seconds, RETRY_AFTER_SECONDS_MAX) * 1000;
    /* The jitter keeps clients that were refused together from coming back together. */
    uint64_t backoff = (uint64_t)FIRST_BACKOFF_MS << channel->retries;
    return backoff + hash_number(now_ns()) % (backoff / 2);
}

/* Drops the backlog once the pauses after the run's end exceed their limit, so that `watch` ends.
 */
static void limit_closing_pause(struct collector *collector, struct channel *channel)
{
    uint64_t now = now_ms();
    if (!channel->backlog.count || channel->paused_until_ms <= now)
        return;
    channel->closing_pauses_ms += channel->paused_until_ms - now;
    if (channel->closing_pauses_ms <= CLOSING_PAUSES_MS)
        return;
    AUTO_FREE char *cause =
        format_string("HTTP status %ld, and more than %d seconds to wait after the run",
                      channel->status, CLOSING_PAUSES_MS / 1000);
    warn_of_loss(collector, channel, cause);
    drop_all(channel);
}

static void end_transfer(struct collector *collector, struct channel *channel, CURLcode result)
{
    curl.easy_getinfo(channel->transfer, CURLINFO_RESPONSE_CODE, &channel->status);
    curl.multi_remove_handle(collector->transfers, channel->transfer);
    channel->busy = false;
    if (result == CURLE_OK && channel->status / 100 == 2) {
        note_partial_success(collector, channel);
        drop_oldest(channel);
        return;
    }
    if (result == CURLE_OK && is_retryable(channel->status)) {
        /* If this body has run out of retries, the next one waits instead. */
        channel->paused_until_ms = now_ms() + pause_ms(channel);
        if (channel->retries++ < RETRIES_MAX) {
            if (collector->closing)
                limit_closing_pause(collector, channel);
            return;
        }
    }
    AUTO_FREE char *answer = format_string("HTTP status %ld", channel->status);
    warn_of_loss(collector, channel, result ? curl.easy_strerror(result) : answer);
    (collector->closing ? drop_all : drop_oldest)(channel);
}

static void queue_request(void *context, struct otlp_request *request)
{
    struct collector *collector = context;
    struct channel *channel = &collector->channels[request->signal];
    if (request->warning && !collector->warned_of_cut) {
        collector->warn("%s", request->warning);
        collector->warned_of_cut = true;
    }
    CLEANUP(json_release) json_object *body = otlp_take(request);
    if (body && channel->backlog_bytes >= BACKLOG_BYTES_MAX) {
        warn_of_loss(collector, channel, "it is too slow");
    } else if (body) {
        char *text = format_string("%s", json_spelled(body, false));
        array_push(&channel->backlog, text);
        channel->backlog_bytes += strlen(text);
    }
}

/* True if anything is still to be sent, or is under way. */
static bool advance_transfers(struct collector *collector)
{
    int count;
    bool busy = false;
    curl.multi_perform(collector->transfers, &count);
    for (const CURLMsg *message; (message = curl.multi_info_read(collector->transfers, &count));)
        end_transfer(collector,
                     &collector->channels[message->easy_handle ==
                                          collector->channels[OTLP_METRICS].transfer],
                     message->data.result);
    for (struct channel *channel = collector->channels; channel < collector->end; channel++) {
        if (!channel->busy && channel->backlog.count && now_ms() >= channel->paused_until_ms) {
            channel->answer.count = 0;
            curl.easy_setopt(channel->transfer, CURLOPT_POSTFIELDS, channel->backlog.items[0]);
            curl.multi_add_handle(collector->transfers, channel->transfer);
            channel->busy = true;
        }
        busy |= channel->backlog.count != 0;
    }
    return busy;
}

void collector_send(struct collector *collector)
{
    for (struct channel *channel = collector->channels; channel < collector->end; channel++)
        if (!channel->backlog.count)
            queue_request(collector, &channel->request);
    advance_transfers(collector);
}

struct otlp_request *collector_request(struct collector *collector, enum otlp_signal signal)
{
    struct channel *channel = &collector->channels[signal];
    if (channel->request.count >= ITEMS_MAX)
        queue_request(collector, &channel->request);
    /* collector_send is called only when the replay is idle, and one that is behind never is. */
    if (++collector->items % ITEMS_BETWEEN_POLLS == 0)
        advance_transfers(collector);
    return &channel->request;
}

void collector_close(struct collector *collector)
{
    advance_transfers(collector);
    collector->closing = true;
    for (struct channel *channel = collector->channels; channel < collector->end; channel++) {
        queue_request(collector, &channel->request);
        limit_closing_pause(collector, channel);
    }
    while (advance_transfers(collector))
        curl.multi_poll(collector->transfers, NULL, 0, POLL_MS, NULL);
    for (struct channel *channel = collector->channels; channel < collector->end; channel++) {
        const char *noun = item_kinds[channel->request.signal].noun;
        if (channel->rejected != channel->rejected_at_warning)
            collector->warn("the collector rejected %s in all",
                            human_many(channel->rejected, noun).text);
    }
    collector_free(collector);
}
