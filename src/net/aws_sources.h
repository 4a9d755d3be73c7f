/* The services that hand out temporary AWS credentials. Each puts them in `arena`. */
#ifndef SERAC_NET_AWS_SOURCES_H
#define SERAC_NET_AWS_SOURCES_H

#include "net/sigv4.h"

typedef struct sts_service {
    const http_options *options;
    const char *endpoint;
    const char *region;
} sts_service;

/* Calls AssumeRole as `caller`, or AssumeRoleWithWebIdentity when that is NULL. `parameters` are the action's own, such
 * as RoleArn; those with a NULL value are left out. */
serac_status aws_assume_role(const sts_service *sts, const aws_credentials *caller, const property *parameters,
                             size_t count, arena *arena, aws_credentials *credentials, serac_error *error);

/* The role of an ECS task or an EKS pod. `token` may be NULL. */
serac_status aws_container_credentials(serac_context *context, const char *url, const char *token, arena *arena,
                                       aws_credentials *credentials, serac_error *error);
/* The role of an EC2 instance, through version 2 of its metadata service. */
serac_status aws_instance_credentials(serac_context *context, const char *endpoint, arena *arena,
                                      aws_credentials *credentials, serac_error *error);

#endif
