/* Calls in Thrift's binary protocol, over a plain socket. Values are kept as trees, so that a struct which is read,
 * changed and sent back keeps the fields that serac does not know. */
#ifndef SERAC_CATALOG_HIVE_THRIFT_H
#define SERAC_CATALOG_HIVE_THRIFT_H

#include "base/buffer.h"
#include "base/properties.h"

typedef enum wire_type {
    WIRE_STOP = 0,
    WIRE_BOOL = 2,
    WIRE_BYTE = 3,
    WIRE_DOUBLE = 4,
    WIRE_I16 = 6,
    WIRE_I32 = 8,
    WIRE_I64 = 10,
    WIRE_STRING = 11,
    WIRE_STRUCT = 12,
    WIRE_MAP = 13,
    WIRE_SET = 14,
    WIRE_LIST = 15,
} wire_type;

typedef struct wire_value {
    wire_type type;
    int16_t id;     /* as a field of a struct */
    int64_t number; /* or the length of `text` */
    const char *text;
    wire_type key_type; /* of a map */
    wire_type item_type;
    LIST(struct wire_value *) items; /* fields, items, or keys and values in turn */
} wire_value;

/* A connection, whose values live in `arena`. A failed allocation while building one is remembered in `failed`, and
 * fails the next call; every function accepts NULL for a value. */
typedef struct thrift_client {
    arena *arena;
    const char *address; /* "host:port" */
    int socket;          /* -1 when closed */
    bool failed;
    uint8_t incoming[8192];
    size_t incoming_at;
    size_t incoming_size;
    size_t reply_bytes;
} thrift_client;

/* `uris` is "thrift://host:port", or several with commas between them, which are tried in turn. */
serac_status thrift_connect(thrift_client *client, const char *uris, serac_error *error);
void thrift_close(thrift_client *client);

/* Returns the result struct, in which field 0 is the return value and any other field is an exception.
 * SERAC_COMMIT_UNKNOWN means that the call was sent but not answered. */
serac_status thrift_call(thrift_client *client, const char *method, wire_value *arguments, wire_value **result,
                         serac_error *error);

wire_value *wire_number(thrift_client *client, wire_type type, int64_t number);
/* It refers to `text`, and is NULL for NULL. */
wire_value *wire_string(thrift_client *client, const char *text);
wire_value *wire_list(thrift_client *client, wire_type item_type);
wire_value *wire_map(thrift_client *client, const properties *settings);
/* A struct whose fields 1, 2, ... are the arguments, without those that are NULL. */
#define WIRE_STRUCT_OF(client, ...)                                                                                    \
    wire_struct((client), (wire_value *[]){__VA_ARGS__}, sizeof((wire_value *[]){__VA_ARGS__}) / sizeof(wire_value *))
wire_value *wire_struct(thrift_client *client, wire_value *const *fields, size_t count);
void wire_set(thrift_client *client, wire_value *parent, int id, wire_value *member);
void wire_push(thrift_client *client, wire_value *list, wire_value *item);

/* Each gives NULL, 0 or `fallback` for a field that is missing or of another type. */
wire_value *wire_field(const wire_value *parent, int id);
const char *wire_text(const wire_value *parent, int id, const char *fallback);
int64_t wire_integer(const wire_value *parent, int id);
size_t wire_count(const wire_value *list);
/* Adds a map of strings to `settings`; false when memory ran out. */
bool wire_properties(arena *arena, const wire_value *map, properties *settings);

#endif
