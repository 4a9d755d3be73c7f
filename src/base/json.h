/* Helpers over jansson: parsing JSON, reading typed members with errors that name the key, and building objects. */
#ifndef SERAC_BASE_JSON_H
#define SERAC_BASE_JSON_H

#include <jansson.h>

#include "base/buffer.h"
#include "base/properties.h"

/* Parses any JSON value; SERAC_CORRUPT names the line and column. The caller calls json_decref(). */
serac_status json_parse(slice text, json_t **json, serac_error *error);
/* Appends compact JSON. A NULL `json`, as a failed constructor gives, marks the buffer failed. */
void json_append(buffer *out, const json_t *json);
/* Appends `text` as a JSON string, with its quotes. */
void json_append_string(buffer *out, slice text);

typedef enum json_presence {
    JSON_REQUIRED,
    JSON_OPTIONAL
} json_presence;

/* Typed members of an object. One that is optional and absent or null leaves the result untouched. A wrong type or a
 * missing required member is SERAC_CORRUPT. Strings are copied into `arena`, or borrowed when it is NULL. */
serac_status json_get_string(const json_t *object, const char *key, json_presence presence, arena *arena,
                             const char **text, serac_error *error);
serac_status json_get_int64(const json_t *object, const char *key, json_presence presence, int64_t *number,
                            serac_error *error);
serac_status json_get_int32(const json_t *object, const char *key, json_presence presence, int32_t *number,
                            serac_error *error);
serac_status json_get_boolean(const json_t *object, const char *key, json_presence presence, bool *on,
                              serac_error *error);
serac_status json_get_array(const json_t *object, const char *key, json_presence presence, json_t **array,
                            serac_error *error);
serac_status json_get_object(const json_t *object, const char *key, json_presence presence, json_t **member,
                             serac_error *error);
/* An object of strings, added to `settings`; an array of strings, added to `strings`. Both copy into `arena`. */
serac_status json_get_properties(const json_t *object, const char *key, json_presence presence, arena *arena,
                                 properties *settings, serac_error *error);
serac_status json_get_strings(const json_t *object, const char *key, json_presence presence, arena *arena,
                              string_list *strings, serac_error *error);

/* Each takes ownership of `*container` and `member`. If either is NULL or memory runs out, both are released and
 * `*container` becomes NULL. A caller can therefore add many members and check once. */
void json_put(json_t **container, const char *key, json_t *member);
void json_push(json_t **container, json_t *member);

/* Each gives NULL when memory ran out. */
json_t *json_from_properties(const properties *settings);
json_t *json_from_strings(const char *const *strings, size_t count);

#endif
