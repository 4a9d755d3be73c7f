/* Where the records of a JSON file start and end. BUFFER_PADDING bytes may be read past any text that is given here. */
#ifndef SERAC_TEXT_JSON_SYNTAX_H
#define SERAC_TEXT_JSON_SYNTAX_H

#include "base/error.h"
#include "base/slice.h"

/* Whether text that has no name to go by starts as JSON records do. */
bool json_starts_records(slice text);

/* Whether the records of a sample, which a zero byte follows, each keep to one line. Then a bad line harms no other.
 * Otherwise they are spread over lines, or stand in an array. */
serac_status json_has_lines(slice sample, bool *has_lines, serac_error *error);

/* The size of the whole records that `text` starts with, if they are not kept to lines. `*in_array` says whether the
 * text starts inside the array around the records, and then whether the rest does. */
size_t json_whole_records(slice text, bool *in_array);

static inline const uint8_t *json_skip_spaces(const uint8_t *at)
{
    while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
        at++;
    return at;
}

#endif
