/* Stands in for Amazon S3 in a build with SERAC_AWS=OFF. */
#include "base/library.h"
#include "io/remote/object_store.h"

static serac_status refuse(file_io *io, void **store, serac_error *error)
{
    (void)io, (void)store;
    return fail_switched_off(error, "Amazon S3", "AWS");
}

const store_type s3_store = {.is_remote = true, .create = refuse};
