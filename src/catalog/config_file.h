/* The YAML file that names catalogs: .serac.yaml or .pyiceberg.yaml. */
#ifndef SERAC_CATALOG_CONFIG_FILE_H
#define SERAC_CATALOG_CONFIG_FILE_H

#include "base/properties.h"

typedef struct catalog_config {
    const char *name;
    properties settings;
} catalog_config;

typedef struct configuration {
    const char *default_catalog; /* or NULL */
    LIST(catalog_config *) catalogs;
} configuration;

/* The catalog of a name, whose case is ignored; NULL when there is none. */
catalog_config *configuration_find(const configuration *config, const char *name);
/* The same, but it is added when missing; NULL when memory ran out. */
catalog_config *configuration_add(arena *arena, configuration *config, const char *name);

/* Reads the first file that exists, if any. Nested keys are joined with dots. */
serac_status configuration_read_file(arena *arena, configuration *config, serac_error *error);

#endif
