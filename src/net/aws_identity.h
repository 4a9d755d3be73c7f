/* A client's AWS identity: a region, and credentials that are found when first needed and renewed before they expire.
 * They come from the first of these that has them: properties, a profile that a property names, the environment, a web
 * identity, the default profile, the container, and the instance. If the properties name a role, it is then assumed
 * with those credentials. */
#ifndef SERAC_NET_AWS_IDENTITY_H
#define SERAC_NET_AWS_IDENTITY_H

#include "net/sigv4.h"

/* Safe to share between threads. */
typedef struct aws_identity aws_identity;

/* A property is looked for after `prefix` ("s3.", "glue.", "rest.") and then after "client.". All are borrowed. */
serac_status aws_identity_new(serac_context *context, const properties *settings, const char *prefix,
                              aws_identity **identity, serac_error *error);
/* Accepts NULL. */
void aws_identity_free(aws_identity *identity);

/* Whether it can be a region, which becomes part of a host's name. */
bool aws_is_region(const char *text);
const char *aws_identity_region(const aws_identity *identity);
/* The address of a service ("glue", "sts"): what AWS_ENDPOINT_URL[_SERVICE] or the profile says, else Amazon's in a
 * region, which is the identity's own when NULL. NULL when memory ran out. */
const char *aws_identity_endpoint(const aws_identity *identity, const char *service, const char *region, arena *arena);

/* Makes the next signature fetch credentials again, and says whether that can help: whether they were temporary. */
bool aws_identity_forget(aws_identity *identity);

/* Signs a request with the current credentials. A NULL `region` is the identity's own. */
serac_status aws_identity_sign(aws_identity *identity, const char *service, const char *region, arena *arena,
                               http_request *request, serac_error *error);
/* Calls STS AssumeRole as this identity, with parameters such as RoleArn, RoleSessionName and Policy. */
serac_status aws_identity_assume_role(aws_identity *identity, const property *parameters, size_t count, arena *arena,
                                      aws_credentials *credentials, serac_error *error);

#endif
