#include "net/crypto.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>

#include "base/library.h"
#include "base/memory.h"

// clang-format off
#define CRYPTO_FUNCTIONS(X) \
    X(EVP_Digest) X(EVP_sha256) X(EVP_md5) X(HMAC) X(BIO_new_mem_buf) X(BIO_free) X(PEM_read_bio_PrivateKey) \
    X(EVP_PKEY_free) X(EVP_MD_CTX_new) X(EVP_MD_CTX_free) X(EVP_DigestSignInit) X(EVP_DigestSign)
// clang-format on

typedef struct crypto_api {
    CRYPTO_FUNCTIONS(LIBRARY_MEMBER)
} crypto_api;

static const library_spec crypto_library = {SYSTEM_LIBRARY("crypto", ".3"), "signing", "the package libssl3",
                                            CRYPTO_FUNCTIONS(LIBRARY_SYMBOL)};

static serac_status load_api(serac_context *context, void **state, serac_error *error)
{
    (void)context;
    TRY_ALLOC(*state = memory_new(crypto_api, 1), error);
    serac_status status = library_load(&crypto_library, *state, error);
    if (status != SERAC_OK)
        memory_free(*state);
    return status;
}

static serac_status get_api(serac_context *context, const crypto_api **api, serac_error *error)
{
    static const context_service service = {load_api, memory_free};
    void *state;
    TRY(context_get_service(context, &service, &state, error));
    *api = state;
    return SERAC_OK;
}

static serac_status check(bool succeeded, const char *algorithm, serac_error *error)
{
    return succeeded ? SERAC_OK : fail(error, SERAC_UNSUPPORTED, "OpenSSL cannot compute %s", algorithm);
}

serac_status crypto_sha256(serac_context *context, slice bytes, uint8_t digest[SHA256_BYTES], serac_error *error)
{
    const crypto_api *api;
    TRY(get_api(context, &api, error));
    return check(api->EVP_Digest(bytes.data, bytes.size, digest, NULL, api->EVP_sha256(), NULL), "SHA-256", error);
}

serac_status crypto_md5(serac_context *context, slice bytes, uint8_t digest[MD5_BYTES], serac_error *error)
{
    const crypto_api *api;
    TRY(get_api(context, &api, error));
    return check(api->EVP_Digest(bytes.data, bytes.size, digest, NULL, api->EVP_md5(), NULL), "MD5", error);
}

serac_status crypto_hmac_sha256(serac_context *context, slice key, slice bytes, uint8_t digest[SHA256_BYTES],
                                serac_error *error)
{
    const crypto_api *api;
    TRY(get_api(context, &api, error));
    return check(api->HMAC(api->EVP_sha256(), key.data, (int)key.size, bytes.data, bytes.size, digest, NULL), "an HMAC",
                 error);
}

serac_status crypto_sign_rs256(serac_context *context, const char *private_key, slice bytes, buffer *signature,
                               serac_error *error)
{
    const crypto_api *api;
    TRY(get_api(context, &api, error));
    BIO *source = api->BIO_new_mem_buf(private_key, -1);
    /* The empty passphrase keeps OpenSSL from asking for one at the terminal. */
    EVP_PKEY *key = source ? api->PEM_read_bio_PrivateKey(source, NULL, NULL, (char[]){""}) : NULL;
    EVP_MD_CTX *signer = key ? api->EVP_MD_CTX_new() : NULL;
    uint8_t made[1024];
    size_t size = sizeof made;
    bool is_signed = signer && api->EVP_DigestSignInit(signer, NULL, api->EVP_sha256(), NULL, key) == 1 &&
                     api->EVP_DigestSign(signer, made, &size, bytes.data, bytes.size) == 1;
    api->EVP_MD_CTX_free(signer);
    api->EVP_PKEY_free(key);
    api->BIO_free(source);
    if (!is_signed)
        return fail(error, SERAC_INVALID, "the private key is not an unencrypted RSA key in PEM");
    buffer_append(signature, made, size);
    return buffer_check(signature, error);
}
