/* Finds the endpoint and the credentials for an S3 bucket. */
#ifndef SERAC_IO_REMOTE_S3_BUCKET_H
#define SERAC_IO_REMOTE_S3_BUCKET_H

#include "io/remote/object_store.h"

/* The members of an object_service. A call's URL is only a key's path and a query, since the bucket's address may
 * change from one attempt to the next. */
serac_status s3_create_buckets(object_store *store, serac_error *error);
void s3_destroy_buckets(object_store *store);
serac_status s3_authorize(http_call *http, http_request *attempt, serac_error *error);

/* The bucket's region, if the reply names a different one from the region that the call was sent to. */
const char *s3_other_region(const object_call *call);
/* Each says whether another attempt may now succeed. */
bool s3_follow_region(object_call *call);
bool s3_renew_credentials(object_call *call);

#endif
