/* JSON's strings and numbers, spelled as Spark spells them. */
#ifndef SERAC_SQL_FUNCTIONS_DOCUMENTS_JSON_TEXT_H
#define SERAC_SQL_FUNCTIONS_DOCUMENTS_JSON_TEXT_H

#include "base/buffer.h"

/* Where Spark copies a part of a document, it `escapes_pairs`: a character past U+FFFF becomes two \u escapes. */
void json_text_append_string(buffer *out, slice text, bool escapes_pairs);
/* NaN and the infinities are strings. */
void json_text_append_real(buffer *out, double number, bool single_precision);

#endif
