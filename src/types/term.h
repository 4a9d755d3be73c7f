/* Partition and sort fields as people write them, before they are bound to a schema. */
#ifndef SERAC_TYPES_TERM_H
#define SERAC_TYPES_TERM_H

#include "base/json.h"
#include "types/schema.h"
#include "types/transform.h"

/* Fields of one partition spec or sort order. */
#define LIMIT_TERMS 1000

typedef struct term {
    transform transform;
    const char *column; /* a dotted path, without quotes */
    const char *name;   /* of a partition field, from AS; or NULL */
    bool descending;    /* of a sort field */
    bool nulls_first;   /* of a sort field */
} term;

typedef LIST(term) term_list;

/* Parses "month(shipped), bucket(8, id) AS shard, region". Transform names may be plural, a number may come before or
 * after the column, and names may be in backticks or double quotes. The list may be in parentheses, and may be empty.
 */
serac_status terms_parse_partition(arena *arena, slice text, term_list *terms, serac_error *error);
/* The same for "day(ts) DESC NULLS LAST, id". Nulls come first when ascending and last when descending, unless said. */
serac_status terms_parse_sort(arena *arena, slice text, term_list *terms, serac_error *error);

/* Refuses a source that is nested, is inside a list or map, or has a type that the transform does not accept. */
serac_status term_check_source(transform function, const schema_column *source, serac_error *error);
/* Finds the term's column and checks it. */
serac_status term_bind(const term *unbound, const schema *schema, const schema_column **source, serac_error *error);

/* Appends what the parsers read, such as "bucket(8, id)". A source that `schema` lacks is shown by its id. */
void term_append_text(buffer *out, transform function, const schema *schema, int32_t source_id);

/* Reads the "transform", and the "source-id" or the first of the "source-ids", of a partition or sort field. */
serac_status term_from_json(arena *arena, const json_t *json, transform *function, int32_t *source_id,
                            serac_error *error);

#endif
