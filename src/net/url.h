/* The parts of URLs, and percent-encoding. */
#ifndef SERAC_NET_URL_H
#define SERAC_NET_URL_H

#include "base/buffer.h"
#include "base/properties.h"

typedef struct url_parts {
    slice origin; /* "https://user@host:port" */
    slice host;   /* with its port, without the user */
    slice path;   /* may be empty */
    slice query;  /* without the '?' */
} url_parts;

url_parts url_split(const char *url);
/* Without trailing slashes. */
slice url_trimmed(const char *url);

/* Each escapes all but letters, digits and "-._~"; the second keeps slashes too. */
void url_append_encoded(buffer *out, slice text);
void url_append_path(buffer *out, const char *path);
/* Adds "?key=value" or "&key=value" to a URL, or nothing when `value` is NULL. */
void url_append_query(buffer *out, const char *key, const char *value);

/* Each gives NULL or false when memory ran out. */
char *url_decode(arena *arena, slice text);
/* The decoded pairs of a query, in order and with repeats. */
bool url_parse_query(arena *arena, slice query, properties *pairs);
/* "a=1&b=2", without the pairs whose value is NULL. */
char *url_encode_form(arena *arena, const property *pairs, size_t count);

#endif
