#include "watch/headers.h"

#include <ctype.h>

#include "base/text.h"

#define COMMON_VARIABLE "OTEL_EXPORTER_OTLP_HEADERS"

static const char *const signal_variables[OTLP_SIGNALS] = {"OTEL_EXPORTER_OTLP_TRACES_HEADERS",
                                                           "OTEL_EXPORTER_OTLP_METRICS_HEADERS"};

static bool is_header_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("!#$%&'*+-.^_`|~", *at))
            return false;
    return *name;
}

/* Such headers are ignored: they may be meant for another exporter, which sends protobuf or gzip.
 */
static bool describes_body(const char *name)
{
    static const char *const names[] = {"Content-Type", "Content-Length", "Content-Encoding",
                                        "Transfer-Encoding"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

/* Undoes percent-encoding in place. Returns what is wrong with the value, or null. */
static const char *decode(char *value)
{
    /* libcurl would accept a malformed escape and leave it undecoded. */
    for (const char *at = value; (at = strchr(at, '%')); at++)
        if (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
            return "has a % without two hex digits (a % itself is %25)";
    int size;
    char *decoded = must_exist(curl.easy_unescape(NULL, value, 0, &size));
    memcpy(value, decoded, size + 1);
    curl.free(decoded);
    /* A line break would start another header. */
    for (int i = 0; i < size; i++)
        if (iscntrl((unsigned char)value[i]) && value[i] != '\t')
            return "has a control character in its value";
    return NULL;
}

static void add_line(struct headers *headers, const char *line)
{
    headers->list = must_exist(curl.slist_append(headers->list, line));
}

/* Returns what is wrong with the item, or null. */
static const char *add_item(struct headers *headers, char *item)
{
    const char *name = text_trim(strsep(&item, "="));
    if (!item)
        return *name ? "has no =" : NULL;
    if (!is_header_name(name))
        return "has no valid header name before its =";
    const char *problem = decode(item);
    if (problem || describes_body(name))
        return problem;
    char *value = text_trim(item);
    /* libcurl spells an empty header "Name;", since "Name:" removes the header. */
    AUTO_FREE char *line = format_string("%s%s%s", name, *value ? ": " : ";", value);
    add_line(headers, line);
    for (const char *word; (word = strsep(&value, BLANKS));)
        if (*word)
            array_push(&headers->secrets, format_string("%s", word));
    return NULL;
}

int headers_read(struct headers *headers, enum otlp_signal signal, struct error *error)
{
    add_line(headers, "Content-Type: application/json");
    add_line(headers, "Expect:");
    /* OpenTelemetry takes an empty variable as unset. */
    const char *variable =
        *(getenv(signal_variables[signal]) ?: "") ? signal_variables[signal] : COMMON_VARIABLE;
    AUTO_FREE char *items = format_string("%s", getenv(variable) ?: "");
    char *rest = items;
    for (size_t number = 1; rest; number++) {
        const char *problem = add_item(headers, strsep(&rest, ","));
        if (problem)
            return fail(
                error,
                "item %zu of %s %s: write NAME=VALUE,NAME=VALUE with the values percent-encoded",
                number, variable, problem);
    }
    return 0;
}

void headers_free(struct headers *headers)
{
    curl.slist_free_all(headers->list);
    ARRAY_EACH (secret, &headers->secrets)
        free(*secret);
    array_free(&headers->secrets);
}

char *headers_hidden_in(const struct headers *headers, const char *text)
{
    char *hidden = format_string("%s", text);
    ARRAY_EACH (secret, &headers->secrets)
        for (const char *at = text; (at = strstr(at, *secret)); at++)
            memset(hidden + (at - text), '*', strlen(*secret));
    return hidden;
}
