/* Whole Avro data files. */
#include "fuzz/data_file.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_data_file(FORMAT_AVRO, slice_of(data, size));
    return 0;
}
