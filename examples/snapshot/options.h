/* The command line of the snapshot example. */
#pragma once

#include "model/fixture.h"
#include "model/variant.h"

struct options {
    const struct variant *variant;
    const struct fixture *fixture;
    size_t count, payload_bytes;
    bool retention_test;
    const char *dump_path;    /* or null */
    const char *page_section; /* null unless one page is asked for */
    size_t page_number;
    bool no_request;
};

/* Exits after --help, and with status 2 on wrong usage. */
struct options options_parse(int argc, char **argv);
