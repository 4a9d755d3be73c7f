/* Stands in for the Glue catalog in a build with SERAC_AWS=OFF. */
#include "base/library.h"
#include "catalog/backend.h"

static serac_status refuse(serac_catalog *catalog, serac_error *error)
{
    (void)catalog;
    return fail_switched_off(error, "the Glue catalog", "AWS");
}

const catalog_type glue_catalog = {.open = refuse};
