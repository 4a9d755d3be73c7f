/* The functions of libcurl, which is loaded when it is first needed. */
#ifndef SERAC_NET_CURL_API_H
#define SERAC_NET_CURL_API_H

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "base/library.h"

/* The header wraps these in macros that check their arguments. */
#undef curl_easy_setopt
#undef curl_easy_getinfo
#undef curl_multi_setopt

// clang-format off
#define CURL_FUNCTIONS(X) \
    X(curl_global_init) X(curl_easy_init) X(curl_easy_setopt) X(curl_easy_getinfo) X(curl_easy_cleanup) \
    X(curl_easy_strerror) X(curl_slist_append) X(curl_slist_free_all) X(curl_multi_init) X(curl_multi_setopt) \
    X(curl_multi_add_handle) X(curl_multi_remove_handle) X(curl_multi_socket_action) X(curl_multi_timeout) \
    X(curl_multi_info_read) X(curl_multi_cleanup)
// clang-format on

typedef struct curl_api {
    CURL_FUNCTIONS(LIBRARY_MEMBER)
} curl_api;

#endif
