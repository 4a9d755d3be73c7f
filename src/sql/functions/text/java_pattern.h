/* Rewrites a regular expression of Java's as one of PCRE2's that matches the same text. */
#ifndef SERAC_SQL_FUNCTIONS_TEXT_JAVA_PATTERN_H
#define SERAC_SQL_FUNCTIONS_TEXT_JAVA_PATTERN_H

#include "base/buffer.h"
#include "base/list.h"

/* `groups` gets an item for each capturing group: its name, or NULL. What Java rejects is SERAC_INVALID. */
serac_status java_pattern_translate(arena *arena, slice pattern, buffer *out, string_list *groups, serac_error *error);

/* What stands between the brackets of a class for \p{name}, or NULL when the name is unknown. `is_unicode` is Java's
 * UNICODE_CHARACTER_CLASS. The result may be `scratch`. */
const char *java_property_class(const char *name, bool is_unicode, bool ignores_case, char scratch[80]);

#endif
