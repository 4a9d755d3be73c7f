/* The updates that create or replace a table or a view. As in metadata/evolve.h, they live in `arena` and may refer to
 * the arguments. */
#ifndef SERAC_METADATA_DEFINITION_H
#define SERAC_METADATA_DEFINITION_H

#include "metadata/changes.h"

typedef struct table_definition {
    const schema *schema;         /* its ids only tie the spec and the order to it: the table gets fresh ones */
    const partition_spec *spec;   /* or NULL */
    const sort_order *sort_order; /* or NULL */
    const char *location;         /* NULL leaves it to the catalog, or as it was */
    properties properties;        /* "format-version" chooses the version */
} table_definition;

/* Fills the schema, spec and order from a row type, whose ids are ignored, and from terms, which may be NULL. */
serac_status table_definition_bind(arena *arena, const data_type *row_type, const term_list *partition_by,
                                   const term_list *sort_by, table_definition *definition, serac_error *error);

/* Appends all that table_metadata_apply() needs to make a table from a NULL base, with REQUIRE_CREATE. The definition
 * must have a location. */
serac_status changes_create_table(arena *arena, const table_definition *definition, metadata_changes *changes,
                                  serac_error *error);
/* Appends the updates of CREATE OR REPLACE: the history stays, main is emptied, columns keep their ids by name, and the
 * properties are merged. */
serac_status changes_replace_table(arena *arena, const table_metadata *base, const table_definition *definition,
                                   metadata_changes *changes, serac_error *error);
/* Appends the updates that rebuild uncommitted metadata from nothing, with REQUIRE_CREATE: how a table that a REST
 * server staged is committed. */
serac_status changes_from_staged(arena *arena, const table_metadata *staged, metadata_changes *changes,
                                 serac_error *error);

typedef struct view_definition {
    const schema *schema;
    view_version version; /* its id and schema id are ignored */
    const char *location; /* NULL leaves it to the catalog, or as it was */
    properties properties;
} view_definition;

/* Appends the updates and requirements that create a view, when `base` is NULL, or that give it a new version. */
serac_status changes_define_view(arena *arena, const view_metadata *base, const view_definition *definition,
                                 metadata_changes *changes, serac_error *error);

#endif
