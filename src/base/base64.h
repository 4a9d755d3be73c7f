/* Base64, for code that must not wait for OpenSSL to load. */
#ifndef SERAC_BASE_BASE64_H
#define SERAC_BASE_BASE64_H

#include "base/buffer.h"

/* The standard alphabet, with padding. */
void base64_append(buffer *out, slice bytes);
/* The same as a string; NULL when memory ran out. */
char *base64_text(arena *arena, slice bytes);
/* The alphabet for URLs, without padding. */
void base64_append_url(buffer *out, slice bytes);
/* Appends the bytes that either form spells; false when malformed. */
bool base64_decode(buffer *out, slice text);

#endif
