/* Text that a spreadsheet would run when it opens a CSV file. An apostrophe in front makes it plain text again. Text
 * that already has apostrophes before a formula gets one more, so that a reader can always take one away. */
#ifndef SERAC_TEXT_FORMULA_H
#define SERAC_TEXT_FORMULA_H

#include "base/slice.h"

/* True for =SUM(1,2), -2+3, +A1 and @SUM(1,2). False for -5, +44 20 7946, -5 kg and @alice. */
bool formula_needs_escape(slice text);

/* The text that was written with such an apostrophe; any other text as it is. */
static inline slice formula_unescape(slice text)
{
    bool is_escaped = text.size > 0 && text.data[0] == '\'' && formula_needs_escape(text);
    return slice_of(text.data + is_escaped, text.size - is_escaped);
}

#endif
