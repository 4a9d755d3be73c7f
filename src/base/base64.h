/* Base64. It does not use OpenSSL, so that callers need not load that library. */
#ifndef SERAC_BASE_BASE64_H
#define SERAC_BASE_BASE64_H

#include "base/buffer.h"

/* The standard alphabet, with padding. */
void base64_append(buffer *out, slice bytes);
/* The same as a string; NULL when memory ran out. */
char *base64_text(arena *arena, slice bytes);
/* The alphabet for URLs, without padding. */
void base64_append_url(buffer *out, slice bytes);
/* Decodes either alphabet and appends the bytes. Returns false if the text is malformed. */
bool base64_decode(buffer *out, slice text);

#endif
