/* Table and view metadata. A table that is accepted must be accepted again as serac writes it. */
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "metadata/table_metadata.h"
#include "metadata/view_metadata.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const view_metadata *view;
    if (view_metadata_parse(slice_of(data, size), NULL, &view, NULL) == SERAC_OK)
        view_metadata_release(view);

    const table_metadata *table;
    if (table_metadata_parse(slice_of(data, size), NULL, &table, NULL) != SERAC_OK)
        return 0;
    buffer json = {0};
    table_metadata_append_json(&json, table);
    table_metadata_release(table);
    if (table_metadata_parse(buffer_slice(&json), NULL, &table, NULL) != SERAC_OK)
        abort();
    table_metadata_release(table);
    buffer_free(&json);
    return 0;
}
