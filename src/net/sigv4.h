/* AWS Signature Version 4. */
#ifndef SERAC_NET_SIGV4_H
#define SERAC_NET_SIGV4_H

#include "net/http.h"

typedef struct aws_credentials {
    const char *access_key_id;
    const char *secret_access_key;
    const char *session_token; /* or NULL */
    int64_t expires_ms;        /* 0 for never */
} aws_credentials;

typedef struct sigv4_scope {
    const char *region;
    const char *service; /* "s3", "glue", "sts" */
    int64_t now_ms;
} sigv4_scope;

/* Signs every header of `request`, and adds host, x-amz-date, x-amz-security-token and authorization. The body is
 * hashed unless the request has x-amz-content-sha256, which is added for S3. */
serac_status sigv4_sign(serac_context *context, arena *arena, const aws_credentials *credentials, sigv4_scope scope,
                        http_request *request, serac_error *error);

#endif
