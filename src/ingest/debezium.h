/* Debezium's and Kafka Connect's ways of spelling values, most of which only an event's schema explains. */
#ifndef SERAC_INGEST_DEBEZIUM_H
#define SERAC_INGEST_DEBEZIUM_H

#include "arrow/value.h"
#include "text/json_tape.h"

/* Respells the decimals, dates and times in `node` as text, by the Connect schema that describes it. An integer keeps
 * its digits too, for a column of integers. `hexadecimal` is as in json_reading. */
serac_status debezium_decode(arena *arena, const tape_node *schema, tape_node *node, bool hexadecimal,
                             serac_error *error);
/* The type of what a Connect schema describes, or NULL if it names none. `plain` is NULL, or the type that Avro gave.
 */
serac_status debezium_type(arena *arena, const tape_node *schema, const data_type *plain, const data_type **type,
                           serac_error *error);
/* The schema of a struct's field, or NULL. */
const tape_node *debezium_field(const tape_node *schema, slice name);

/* A decimal that carries its own scale, as {"scale": 2, "value": BYTES}. `text->data` is NULL for any other node. */
serac_status debezium_scaled_decimal(arena *arena, const tape_node *node, bool hexadecimal, slice *text,
                                     serac_error *error);

/* Whether it is what Debezium sends for a large value that an update did not change. */
bool debezium_is_unavailable(const tape_node *node);
/* Whether it could be what Debezium sends for a NOT NULL column of a deleted row, when the source logs only the key. */
bool debezium_could_be_filler(const data_type *type, const value *item);

#endif
