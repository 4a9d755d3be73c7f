/* Stands in for Google Cloud Storage in a build with SERAC_GCS=OFF. */
#include "base/library.h"
#include "io/remote/object_store.h"

static serac_status refuse(file_io *io, void **store, serac_error *error)
{
    (void)io, (void)store;
    return fail_switched_off(error, "Google Cloud Storage", "GCS");
}

const store_type gcs_store = {.is_remote = true, .create = refuse};
