/* Library code describes a failure and returns a negative number; only a command prints it. */
#pragma once

struct error {
    char message[1024];
};

/* The message for a feature whose library configure left out. Each argument is a string literal. */
#define BUILT_WITHOUT(feature, library, packages) \
    feature " needs " library ", and this heapsake was built without it: install " packages \
            " and build it again"

/* Sets the message, which names the file, the cause and what to do next. Returns -1. */
int fail(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
