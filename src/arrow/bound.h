/* Shortens the bounds of strings and binaries, so that they still enclose the same values. */
#ifndef SERAC_ARROW_BOUND_H
#define SERAC_ARROW_BOUND_H

#include "base/buffer.h"

/* Lengths count the code points of text, and otherwise bytes. */
slice bound_cut_lower(slice bound, size_t length, bool is_text);

/* Appends the bound or, when it is too long, a prefix with its last unit raised. False, with nothing appended, when no
 * unit of the prefix can be raised. */
bool bound_append_cut_upper(buffer *out, slice bound, size_t length, bool is_text);

#endif
