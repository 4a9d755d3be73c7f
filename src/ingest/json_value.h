/* From parsed JSON to values of a table's types, and to types for what the table lacks. */
#ifndef SERAC_INGEST_JSON_VALUE_H
#define SERAC_INGEST_JSON_VALUE_H

#include "arrow/value.h"
#include "text/json_tape.h"

typedef struct json_reading {
    arena *arena;
    int64_t epoch_unit; /* nanoseconds in one unit of a number that stands for a timestamp; 0 refuses such numbers */
    bool hexadecimal;   /* how bytes are spelled; otherwise base64 */
    bool partial;       /* required fields may be missing, as in the key of a row to delete */
    bool lacks_schema;  /* it is a connector's event without its schema, so a time's unit is not known either */
    bool keeps_missing; /* see json_to_fields() */
} json_reading;

/* Members match fields by name, as type_find_name() does. A field that is missing takes its default. A member with no
 * field is SERAC_NOT_FOUND unless it is empty, and anything else that does not fit is SERAC_INVALID. */
serac_status json_to_value(const json_reading *reading, const tape_node *node, const data_type *type, value *item,
                           serac_error *error);
/* The same for an object and a struct, into one item for each field. Unless `kept` is NULL, it marks the fields that
 * are to keep an earlier value: those that Debezium says are unchanged and, with `keeps_missing`, the missing ones. */
serac_status json_to_fields(const json_reading *reading, const tape_node *node, const data_type *type, value *items,
                            bool *kept, serac_error *error);

/* `known`, which may be NULL, with a field for each member that it lacks, at any depth. With `widen`, a long that meets
 * a fraction becomes a double. Nulls and empty containers have no type, so `*type` can be NULL. */
serac_status json_extend_type(arena *arena, const tape_node *node, const data_type *known, bool widen,
                              const data_type **type, serac_error *error);

#endif
