/* The steps that evolution, creation and replacement share. For this layer only. */
#ifndef SERAC_METADATA_EVOLVE_STEPS_H
#define SERAC_METADATA_EVOLVE_STEPS_H

#include "metadata/changes.h"

typedef struct evolution {
    arena *arena;
    const table_metadata *base; /* NULL for a new table */
    metadata_changes *changes;
} evolution;

serac_status evolution_add(const evolution *steps, metadata_update update, serac_error *error);
serac_status evolution_assign_uuid(const evolution *steps, serac_error *error);

/* Each makes a definition current: by its id if the table has an equal one, else by adding it. */
serac_status evolution_set_schema(const evolution *steps, const schema *wanted, serac_error *error);
serac_status evolution_set_spec(const evolution *steps, const partition_spec *wanted, serac_error *error);
serac_status evolution_set_sort_order(const evolution *steps, const sort_order *wanted, serac_error *error);

/* The first goes by "format-version" among `settings`, and the second sets all the others. */
serac_status evolution_set_format_version(const evolution *steps, const properties *settings, serac_error *error);
serac_status evolution_set_properties(const evolution *steps, const properties *settings, serac_error *error);

/* Assigns ids to the `wanted` fields, whose own ids are ignored, to make the table's next spec. In version 1 the old
 * fields stay in place, and become void if they are not wanted. In later versions, a field that an earlier spec had
 * gets its old id back. */
serac_status evolution_number_spec(const evolution *steps, const partition_field *wanted, size_t count,
                                   const partition_spec **spec, serac_error *error);

/* Updates the name mapping, and renames or removes the properties of columns that `next` renames or lacks. */
serac_status evolution_follow_columns(const evolution *steps, const schema *next, serac_error *error);

#endif
