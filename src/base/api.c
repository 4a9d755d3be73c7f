#include "base/api.h"

serac_status api_read_pairs(arena *arena, const char *const *pairs, properties *settings, serac_error *error)
{
    for (; pairs && pairs[0]; pairs += 2) {
        if (!pairs[1])
            return fail(error, SERAC_INVALID, "the property %s has no value", pairs[0]);
        TRY_ALLOC(properties_set(arena, settings, pairs[0], pairs[1]), error);
    }
    return SERAC_OK;
}

serac_status api_read_strings(arena *arena, const char *const *strings, string_list *list, serac_error *error)
{
    for (; strings && *strings; strings++)
        TRY_ALLOC(list_push(arena, list, *strings), error);
    return SERAC_OK;
}
