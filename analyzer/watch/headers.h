/* The HTTP headers of a signal's requests, with those that OpenTelemetry's variables ask for. Their
 * values are often keys, so no message may show any part of such a variable. */
#pragma once

#include "export/otlp_request.h"
#include "watch/libcurl.h"

struct headers {
    struct curl_slist *list;
    ARRAY(char *) secrets; /* each word of the user's values: a key may follow "Bearer" */
};

/* Needs libcurl loaded. `headers` starts zeroed, and must be freed after a failure too. */
int headers_read(struct headers *headers, enum otlp_signal signal, struct error *error);
void headers_free(struct headers *headers);

/* Copies a collector's message, with asterisks in place of any header value that it quotes. */
char *headers_hidden_in(const struct headers *headers, const char *text);
