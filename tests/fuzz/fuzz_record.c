/* JSON records of an ingest. One that parses is converted to the type that it gives itself. */
#include "arrow/value_text.h"
#include "fuzz/fuzz.h"
#include "ingest/change.h"
#include "ingest/json_value.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    change_reader reader = {0};
    record_change change;
    const data_type *type = NULL;
    value row;
    json_reading reading = {&reader.scratch, 1000};
    if (change_read(&reader, &(source_record){slice_of(data, size)}, &change, NULL) == SERAC_OK && change.row) {
        if (json_extend_type(&reader.scratch, change.row, NULL, true, &type, NULL) == SERAC_OK && type &&
            json_to_value(&reading, change.row, type, &row, NULL) == SERAC_OK)
            (void)value_text(type, &row);
        for (type_kind kind = TYPE_BOOLEAN; kind <= TYPE_VARIANT && change.row->count > 0; kind++) {
            data_type primitive = {kind, .precision = kind == TYPE_DECIMAL ? 20 : 0, .length = 2};
            (void)json_to_value(&reading, change.row + 1, &primitive, &row, NULL);
        }
    }
    change_reader_free(&reader);
    return 0;
}
