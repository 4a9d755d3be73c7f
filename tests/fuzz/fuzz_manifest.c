/* Avro files, read as a manifest list and as a manifest of each content, with all metrics and with one column's. */
#include "fuzz/fuzz.h"
#include "fuzz/input_file.h"
#include "manifest/manifest_list.h"
#include "manifest/reader.h"

/* The seeds' table has the same partition fields. */
static const char table_json[] =
    "{\"format-version\":1,\"location\":\"t\",\"last-updated-ms\":1,\"last-column-id\":2,\"schema\":{\"type\":"
    "\"struct\","
    "\"fields\":[{\"id\":1,\"name\":\"name\",\"required\":false,\"type\":\"string\"},"
    "{\"id\":2,\"name\":\"price\",\"required\":false,\"type\":\"decimal(9, 2)\"}]},\"partition-spec\":["
    "{\"source-id\":1,\"name\":\"name\",\"transform\":\"identity\"},"
    "{\"source-id\":2,\"name\":\"price\",\"transform\":\"identity\"}]}";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const table_metadata *table;
    if (!table && table_metadata_parse(slice_from_string(table_json), NULL, &table, NULL) != SERAC_OK)
        abort();
    fuzzed_file file = fuzzed_file_of(slice_of(data, size));
    arena memory = {0};
    manifest_list_read(&memory, file.io, &(snapshot){.manifest_list = file.location}, &(manifest_list){0}, NULL);
    for (manifest_content content = MANIFEST_DATA; content <= MANIFEST_DELETES; content++) {
        manifest_file manifest = {.manifest_path = file.location, .content = content, .sequence_number = 5};
        manifest_read_options options = {false, size % 2, &(int32_t){2}, 1};
        manifest_read(&memory, file.io, table, &manifest, &options, &(manifest_entry_list){0}, NULL);
    }
    arena_free(&memory);
    close(file.descriptor);
    return 0;
}
