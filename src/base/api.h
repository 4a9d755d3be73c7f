/* Reading the arguments of public functions. */
#ifndef SERAC_BASE_API_H
#define SERAC_BASE_API_H

#include "base/properties.h"

/* Returns SERAC_INVALID from the calling function unless `given`: REQUIRE_GIVEN(table && rows, "table and rows"). */
#define REQUIRE_GIVEN(given, what, error)                                                                              \
    TRY((given) ? SERAC_OK : fail(error, SERAC_INVALID, "%s must not be NULL", what))

/* Each reads a list that ends with NULL, and may itself be NULL. */
serac_status api_read_pairs(arena *arena, const char *const *pairs, properties *settings, serac_error *error);
serac_status api_read_strings(arena *arena, const char *const *strings, string_list *list, serac_error *error);

#endif
