/* Digests and signatures, from OpenSSL, which is loaded on first use. */
#ifndef SERAC_NET_CRYPTO_H
#define SERAC_NET_CRYPTO_H

#include "base/buffer.h"
#include "base/context.h"

#define SHA256_BYTES 32
#define MD5_BYTES 16

serac_status crypto_sha256(serac_context *context, slice bytes, uint8_t digest[SHA256_BYTES], serac_error *error);
/* For the checksums that S3 demands. */
serac_status crypto_md5(serac_context *context, slice bytes, uint8_t digest[MD5_BYTES], serac_error *error);
/* `digest` may be the key. */
serac_status crypto_hmac_sha256(serac_context *context, slice key, slice bytes, uint8_t digest[SHA256_BYTES],
                                serac_error *error);
/* Appends the signature that a JWT calls RS256, made with a private key in PEM. */
serac_status crypto_sign_rs256(serac_context *context, const char *private_key, slice bytes, buffer *signature,
                               serac_error *error);

#endif
