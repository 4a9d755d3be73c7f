/* Stands in for Azure Storage in a build with SERAC_AZURE=OFF. */
#include "base/library.h"
#include "io/remote/object_store.h"

static serac_status refuse(file_io *io, void **store, serac_error *error)
{
    (void)io, (void)store;
    return fail_switched_off(error, "Azure Storage", "AZURE");
}

const store_type azure_store = {.is_remote = true, .create = refuse};
