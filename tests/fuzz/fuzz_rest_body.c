/* The body of a REST commit, applied to no table and then to the result. What is committed must be readable. */
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "metadata/apply.h"

/* Takes over `base`, and gives the next version, or NULL. */
static const table_metadata *commit(const table_metadata *base, const json_t *json)
{
    arena scratch = {0};
    metadata_changes changes;
    const table_metadata *next = NULL;
    if (changes_from_json(&scratch, json, &changes, NULL) == SERAC_OK)
        (void)table_metadata_apply(base, &changes, 1, &next, NULL);
    arena_free(&scratch);
    table_metadata_release(base);
    if (!next)
        return NULL;
    buffer text = {0};
    const table_metadata *parsed;
    table_metadata_append_json(&text, next);
    if (table_metadata_parse(buffer_slice(&text), NULL, &parsed, NULL) != SERAC_OK)
        abort();
    table_metadata_release(parsed);
    buffer_free(&text);
    return next;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *json;
    if (json_parse(slice_of(data, size), &json, NULL) != SERAC_OK)
        return 0;
    table_metadata_release(commit(commit(NULL, json), json));
    json_decref(json);
    return 0;
}
