/* libcurl, loaded only on demand: it brings thirty libraries, which would slow every `record`. */
#pragma once

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

/* clang-format off */
#define CURL_FUNCTIONS(X) \
    X(easy_init) X(easy_setopt) X(easy_getinfo) X(easy_strerror) X(easy_unescape) X(easy_cleanup) \
    X(free) X(slist_append) X(slist_free_all) X(multi_init) X(multi_add_handle) \
    X(multi_remove_handle) X(multi_perform) X(multi_poll) X(multi_info_read) X(multi_cleanup)
/* clang-format on */

#define CURL_DECLARE(name) __typeof__(curl_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
extern struct libcurl {
    CURL_FUNCTIONS(CURL_DECLARE)
} curl; /* filled in by collector_open */
