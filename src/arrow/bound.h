/* Truncates the bounds of strings and binaries so that they still enclose the same values. */
#ifndef SERAC_ARROW_BOUND_H
#define SERAC_ARROW_BOUND_H

#include "base/buffer.h"

/* Lengths count the code points of text, and otherwise bytes. */
slice bound_cut_lower(slice bound, size_t length, bool is_text);

/* Appends the upper bound or, if it is too long, a prefix with its last code point or byte incremented. Returns false
 * and appends nothing if no part of the prefix can be incremented. */
bool bound_append_cut_upper(buffer *out, slice bound, size_t length, bool is_text);

#endif
