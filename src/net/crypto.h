/* Digests, signatures and ciphers, from OpenSSL, which is loaded on first use. */
#ifndef SERAC_NET_CRYPTO_H
#define SERAC_NET_CRYPTO_H

#include "base/buffer.h"
#include "base/context.h"

#define SHA256_BYTES 32
#define SHA1_BYTES 20
#define MD5_BYTES 16

/* MD5, SHA-1 or one of SHA-2, whichever gives `size` bytes. */
serac_status crypto_digest(serac_context *context, slice bytes, uint8_t *digest, size_t size, serac_error *error);
serac_status crypto_sha256(serac_context *context, slice bytes, uint8_t digest[SHA256_BYTES], serac_error *error);
/* For the checksums that S3 demands. */
serac_status crypto_md5(serac_context *context, slice bytes, uint8_t digest[MD5_BYTES], serac_error *error);
/* `digest` may be the key. */
serac_status crypto_hmac_sha256(serac_context *context, slice key, slice bytes, uint8_t digest[SHA256_BYTES],
                                serac_error *error);
/* Appends the signature that a JWT calls RS256, made with a private key in PEM. */
serac_status crypto_sign_rs256(serac_context *context, const char *private_key, slice bytes, buffer *signature,
                               serac_error *error);

typedef enum aes_mode {
    AES_ECB,
    AES_CBC,
    AES_GCM,
} aes_mode;

typedef struct aes_settings {
    aes_mode mode;
    slice key;
    const uint8_t *vector; /* 16 bytes for CBC, and 12 for GCM */
    slice authenticated;   /* GCM's additional data */
} aes_settings;

/* Appends the result. ECB and CBC pad by PKCS #7, and GCM's tag follows its cipher text. What cannot be decrypted is
 * SERAC_INVALID. */
serac_status crypto_aes(serac_context *context, const aes_settings *settings, bool encrypts, slice bytes, buffer *out,
                        serac_error *error);

#endif
