/* Whole Parquet files. */
#include "fuzz/fuzz.h"
#include "parquet/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static serac_context *context;
    static file_io *io;
    if (!io && (serac_context_new(NULL, &context, NULL) != SERAC_OK || io_new(context, NULL, &io, NULL) != SERAC_OK))
        abort();
    exercise_parquet(io, slice_of(data, size), &(serac_error){0});
    return 0;
}
