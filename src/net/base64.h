/* Base64, of RFC 4648. */
#ifndef SERAC_NET_BASE64_H
#define SERAC_NET_BASE64_H

#include "base/buffer.h"

typedef enum base64_kind {
    BASE64_STANDARD,
    BASE64_URL, /* with '-' and '_', and no padding, as in a JWT */
} base64_kind;

void base64_append(buffer *out, slice bytes, base64_kind kind);
/* The standard kind as a string; NULL when memory ran out. */
char *base64_text(arena *arena, slice bytes);
/* Appends the bytes that either kind spells; false when it is malformed. */
bool base64_decode(buffer *out, slice text);

#endif
