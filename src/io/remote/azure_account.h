/* Finds the endpoint and the credentials for an Azure location. A location is abfs[s]:// or wasb[s]://, followed by
 * CONTAINER@ACCOUNT.HOST/PATH, or by CONTAINER/PATH with the account in a property. */
#ifndef SERAC_IO_REMOTE_AZURE_ACCOUNT_H
#define SERAC_IO_REMOTE_AZURE_ACCOUNT_H

#include "io/remote/object_store.h"

/* Appends the URL of the call's container in the Blob service. */
serac_status azure_container_url(object_call *call, buffer *url, serac_error *error);

/* The members of an object_service. */
serac_status azure_create_tokens(object_store *store, serac_error *error);
serac_status azure_authorize(http_call *http, http_request *attempt, serac_error *error);

#endif
