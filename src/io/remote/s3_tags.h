/* The tags that properties put on S3 objects, for lifecycle rules and access policies to act on. */
#ifndef SERAC_IO_REMOTE_S3_TAGS_H
#define SERAC_IO_REMOTE_S3_TAGS_H

#include "io/remote/object_store.h"

/* Adds the header that gives a new object the tags of s3.write.tags.KEY. */
serac_status s3_add_write_tags(object_call *call, serac_error *error);

/* Adds the tags of s3.delete.tags.KEY, if there are any, to those that the objects have. A missing object is
 * skipped. */
serac_status s3_tag_as_deleted(object_store *store, const char *const *locations, size_t count, serac_error *error);

/* ---- From s3.c. */

/* `parameter` may be NULL. */
serac_status s3_address_object(object_call *call, const char *method, const char *parameter, const char *value,
                               serac_error *error);
/* Moves `body` into the request, and adds its checksum. */
serac_status s3_take_checked_xml(object_call *call, buffer *body, serac_error *error);

#endif
