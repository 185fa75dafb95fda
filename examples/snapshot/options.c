#include "options.h"

#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2,
    MAX_COUNT = 100000000,
    MAX_PAYLOAD_BYTES = 1 << 30
};

static const char usage[] =
    "usage: snapshot --variant retaining|fixed [OPTION]...\n"
    "\n"
    "Captures a request, reads its summary and every page, and prints their SHA-256.\n"
    "Run it under `heapsake record` to see what the snapshot keeps alive.\n"
    "\n"
    "  --fixture text|replay|mixed  what each item of the request is (mixed)\n"
    "  --count N                    how many items (1000)\n"
    "  --payload-bytes N            the size of each payload (4096)\n"
    "  --retention-test             capture one input of each kind, on a thread that then ends\n"
    "  --dump FILE                  also write the hashed output to FILE\n"
    "  --page SECTION:N             only print this page; the first is 1\n"
    "  --no-request                 with --page: ask before anything is captured\n";

static const struct option known_options[] = {
    {"variant", required_argument, NULL, 'v'},  {"fixture", required_argument, NULL, 'f'},
    {"count", required_argument, NULL, 'c'},    {"payload-bytes", required_argument, NULL, 'b'},
    {"retention-test", no_argument, NULL, 'r'}, {"dump", required_argument, NULL, 'd'},
    {"page", required_argument, NULL, 'p'},     {"no-request", no_argument, NULL, 'n'},
    {"help", no_argument, NULL, 'h'},           {0},
};

static size_t parse_number(const char *option, const char *text, size_t least, size_t most)
{
    char *end;
    size_t number = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || number < least || number > most)
        errx(EXIT_USAGE, "%s needs a number from %zu to %zu, not '%s'", option, least, most, text);
    return number;
}

static void parse_page(struct options *options, char *text)
{
    options->page_section = strsep(&text, ":");
    if (!text)
        errx(EXIT_USAGE, "--page needs SECTION:N, such as history:1");
    options->page_number = parse_number("--page", text, 0, UINT32_MAX);
}

static void apply(struct options *options, int option, char *value)
{
    switch (option) {
    case 'v':
        options->variant = variant_find(value);
        if (!options->variant)
            errx(EXIT_USAGE, "--variant is retaining or fixed, not '%s'", value);
        break;
    case 'f':
        options->fixture = fixture_find(value);
        if (!options->fixture)
            errx(EXIT_USAGE, "--fixture is text, replay or mixed, not '%s'", value);
        break;
    case 'c':
        options->count = parse_number("--count", value, 1, MAX_COUNT);
        break;
    case 'b':
        options->payload_bytes =
            parse_number("--payload-bytes", value, PAYLOAD_MIN_BYTES, MAX_PAYLOAD_BYTES);
        break;
    case 'r':
        options->retention_test = true;
        break;
    case 'd':
        options->dump_path = value;
        break;
    case 'p':
        parse_page(options, value);
        break;
    case 'n':
        options->no_request = true;
        break;
    case 'h':
        fputs(usage, stdout);
        exit(EXIT_SUCCESS);
    default:
        errx(EXIT_USAGE, "see --help");
    }
}

struct options options_parse(int argc, char **argv)
{
    struct options options = {
        .fixture = fixture_find("mixed"), .count = 1000, .payload_bytes = 4096};
    bool shapes_request = false;
    for (int option; (option = getopt_long(argc, argv, "h", known_options, NULL)) != -1;) {
        apply(&options, option, optarg);
        shapes_request |= option == 'f' || option == 'c' || option == 'b';
    }
    if (optind < argc)
        errx(EXIT_USAGE, "unexpected argument '%s'; see --help", argv[optind]);
    if (!options.variant)
        errx(EXIT_USAGE, "choose --variant retaining or --variant fixed; see --help");
    if (options.retention_test && shapes_request)
        errx(EXIT_USAGE, "--retention-test has its own inputs: it takes no fixture, count or size");
    if (options.page_section && (options.retention_test || options.dump_path))
        errx(EXIT_USAGE, "--page goes with neither --retention-test nor --dump");
    if (options.no_request && !options.page_section)
        errx(EXIT_USAGE, "--no-request needs --page");
    return options;
}
