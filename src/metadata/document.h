/* What the metadata files of tables and views have in common. For this layer only. */
#ifndef SERAC_METADATA_DOCUMENT_H
#define SERAC_METADATA_DOCUMENT_H

#include "base/json.h"
#include "types/schema.h"

/* Sets `*text` to `bytes`, or to their contents in `scratch` if they are gzipped. */
serac_status document_decode(slice bytes, buffer *scratch, slice *text, serac_error *error);
/* Gzips the JSON that `out` holds from `start` if `settings` ask for that, and gives the end of the file's name. */
serac_status document_encode(const properties *settings, size_t start, buffer *out, const char **suffix,
                             serac_error *error);
/* Returns `status`, with the file's name in front of the error. SERAC_INVALID becomes SERAC_CORRUPT, since the file was
 * stored. */
serac_status document_blame(serac_status status, const char *metadata_location, serac_error *error);

/* Compact text of an object, without its null members, which Java cannot read everywhere; NULL when memory ran out. */
const char *document_text(arena *arena, const json_t *object);
/* The members of `object` that are not among `known`, as the text of an object, or NULL. */
serac_status document_unknown_members(arena *arena, const json_t *object, const char *const *known, size_t known_count,
                                      const char **text, serac_error *error);
/* A schema that keeps its text, if that has a schema id. */
serac_status document_read_schema(arena *arena, const json_t *json, const schema **result, serac_error *error);

/* These append a comma and one member. */
void document_put_string(buffer *out, const char *key, const char *text);
void document_put_integer(buffer *out, const char *key, int64_t number);
void document_put_properties(buffer *out, const char *key, const properties *settings);
/* Takes ownership of `member`. */
void document_put_json(buffer *out, const char *key, json_t *member);
/* Appends the members that document_unknown_members() gave, and the closing brace. */
void document_close(buffer *out, const char *unknown_members);

/* The updates that tables and views share. They set `*changed` if they change anything. */
serac_status document_assign_uuid(arena *arena, const char *text, const char **uuid, serac_error *error);
serac_status document_set_location(arena *arena, const char *text, const char **location, bool *changed,
                                   serac_error *error);
serac_status document_set_properties(arena *arena, const properties *updates, properties *settings, bool *changed,
                                     serac_error *error);
void document_remove_properties(const string_list *keys, properties *settings, bool *changed);

/* Deep copies; false when memory ran out. Either string may be NULL. */
bool copy_optional_string(arena *arena, const char *from, const char **to);
bool copy_properties(arena *arena, const properties *from, properties *to);
bool copy_strings(arena *arena, const string_list *from, string_list *to);

#endif
