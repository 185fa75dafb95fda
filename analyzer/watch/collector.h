/* Posts to an OTLP collector over HTTP without waiting for it. What it is too slow to take is
 * dropped, with one warning, so memory stays bounded. */
#pragma once

#include "base/error.h"
#include "export/otlp_request.h"

struct collector;

typedef void warn_function(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* `url` is its base, such as http://localhost:4318. Null on failure. */
struct collector *collector_open(const char *url, const struct run *run, warn_function *warn,
                                 struct error *error);

/* The request to add spans or points to. The next call to this module may send it. */
struct otlp_request *collector_request(struct collector *collector, enum otlp_signal signal);

/* Sends what has been added and advances the transfers, without blocking. */
void collector_send(struct collector *collector);

/* Sends the rest and waits for it. It stops early if a request fails, or if the collector asks for
 * too long a pause. */
void collector_close(struct collector *collector);
