/* Checking a signature against a public key in JSON Web Key form, with OpenSSL. */
#ifndef SERAC_SERVER_ACCESS_JWK_H
#define SERAC_SERVER_ACCESS_JWK_H

#include "base/json.h"

typedef struct jwk_verifier jwk_verifier;

serac_status jwk_verifier_new(arena *arena, jwk_verifier **verifier, serac_error *error);
/* False unless `algorithm` is RS256, RS384, RS512, ES256 or ES384, fits the key, and the signature is right. */
bool jwk_verify(const jwk_verifier *verifier, const json_t *key, const char *algorithm, slice message, slice signature);

#endif
