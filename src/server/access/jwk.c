#include "server/access/jwk.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>

#include "base/base64.h"
#include "base/library.h"
#include "net/http.h"

/* A DER sequence of two numbers of 48 bytes, with room to spare. */
#define DER_SIGNATURE_BYTES 128
#define UNCOMPRESSED_POINT 4

// clang-format off
#define VERIFIER_FUNCTIONS(X) \
    X(BN_bin2bn) X(BN_free) X(OSSL_PARAM_BLD_new) X(OSSL_PARAM_BLD_free) X(OSSL_PARAM_BLD_push_BN) \
    X(OSSL_PARAM_BLD_push_utf8_string) X(OSSL_PARAM_BLD_push_octet_string) X(OSSL_PARAM_BLD_to_param) \
    X(OSSL_PARAM_free) X(EVP_PKEY_CTX_new_from_name) X(EVP_PKEY_CTX_free) X(EVP_PKEY_fromdata_init) \
    X(EVP_PKEY_fromdata) X(EVP_PKEY_free) X(EVP_MD_CTX_new) X(EVP_MD_CTX_free) X(EVP_DigestVerifyInit_ex) \
    X(EVP_DigestVerify) X(ECDSA_SIG_new) X(ECDSA_SIG_free) X(ECDSA_SIG_set0) X(i2d_ECDSA_SIG)
// clang-format on

struct jwk_verifier {
    VERIFIER_FUNCTIONS(LIBRARY_MEMBER)
};

static const library_spec verifier_library = {SYSTEM_LIBRARY("crypto", ".3"), "OIDC", "the package libssl3",
                                              VERIFIER_FUNCTIONS(LIBRARY_SYMBOL)};

static const struct signature_algorithm {
    const char *name;
    const char *key_type;
    const char *digest;
    const char *curve;
    size_t number_size; /* of each half of an elliptic signature */
} algorithms[] = {
    {"RS256", "RSA", "SHA256"},
    {"RS384", "RSA", "SHA384"},
    {"RS512", "RSA", "SHA512"},
    {"ES256", "EC", "SHA256", "P-256", 32},
    {"ES384", "EC", "SHA384", "P-384", 48},
};

serac_status jwk_verifier_new(arena *arena, jwk_verifier **verifier, serac_error *error)
{
    TRY_ALLOC(*verifier = arena_new(arena, jwk_verifier, 1), error);
    return library_load(&verifier_library, *verifier, error);
}

static bool append_member(buffer *out, const json_t *key, const char *name)
{
    size_t start = out->size;
    return base64_decode(out, slice_from_string(json_text_or(key, name, ""))) && out->size > start && !out->failed;
}

static BIGNUM *number_of(const jwk_verifier *api, const json_t *key, const char *name)
{
    buffer bytes = {0};
    BIGNUM *number = append_member(&bytes, key, name) ? api->BN_bin2bn(bytes.data, (int)bytes.size, NULL) : NULL;
    buffer_free(&bytes);
    return number;
}

static OSSL_PARAM *rsa_parameters(const jwk_verifier *api, OSSL_PARAM_BLD *builder, const json_t *key)
{
    BIGNUM *modulus = number_of(api, key, "n");
    BIGNUM *exponent = number_of(api, key, "e");
    bool built = modulus && exponent && api->OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, modulus) &&
                 api->OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, exponent);
    OSSL_PARAM *parameters = built ? api->OSSL_PARAM_BLD_to_param(builder) : NULL;
    api->BN_free(modulus);
    api->BN_free(exponent);
    return parameters;
}

static OSSL_PARAM *curve_parameters(const jwk_verifier *api, OSSL_PARAM_BLD *builder, const json_t *key,
                                    const char *curve)
{
    buffer point = {0};
    buffer_append_byte(&point, UNCOMPRESSED_POINT);
    bool built = append_member(&point, key, "x") && append_member(&point, key, "y") &&
                 api->OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, curve, 0) &&
                 api->OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, point.data, point.size);
    OSSL_PARAM *parameters = built ? api->OSSL_PARAM_BLD_to_param(builder) : NULL;
    buffer_free(&point);
    return parameters;
}

static EVP_PKEY *import_key(const jwk_verifier *api, const struct signature_algorithm *algorithm, const json_t *key)
{
    OSSL_PARAM_BLD *builder = api->OSSL_PARAM_BLD_new();
    if (!builder)
        return NULL;
    OSSL_PARAM *parameters =
        algorithm->curve ? curve_parameters(api, builder, key, algorithm->curve) : rsa_parameters(api, builder, key);
    EVP_PKEY_CTX *context = api->EVP_PKEY_CTX_new_from_name(NULL, algorithm->key_type, NULL);
    EVP_PKEY *imported = NULL;
    if (parameters && context && api->EVP_PKEY_fromdata_init(context) == 1)
        api->EVP_PKEY_fromdata(context, &imported, EVP_PKEY_PUBLIC_KEY, parameters);
    api->EVP_PKEY_CTX_free(context);
    api->OSSL_PARAM_free(parameters);
    api->OSSL_PARAM_BLD_free(builder);
    return imported;
}

/* A JWT holds the two numbers side by side, and OpenSSL wants DER. Empty on failure. */
static slice der_signature(const jwk_verifier *api, slice signature, size_t number_size,
                           uint8_t der[DER_SIGNATURE_BYTES])
{
    if (signature.size != 2 * number_size)
        return slice_of(der, 0);
    ECDSA_SIG *pair = api->ECDSA_SIG_new();
    BIGNUM *r = api->BN_bin2bn(signature.data, (int)number_size, NULL);
    BIGNUM *s = api->BN_bin2bn(signature.data + number_size, (int)number_size, NULL);
    int size = 0;
    if (pair && api->ECDSA_SIG_set0(pair, r, s)) {
        size = api->i2d_ECDSA_SIG(pair, &(uint8_t *){der});
    } else {
        api->BN_free(r);
        api->BN_free(s);
    }
    api->ECDSA_SIG_free(pair);
    return slice_of(der, (size_t)MAX(size, 0));
}

bool jwk_verify(const jwk_verifier *verifier, const json_t *key, const char *algorithm, slice message, slice signature)
{
    const struct signature_algorithm *chosen = NULL;
    for (size_t i = 0; i < COUNT_OF(algorithms); i++)
        if (strcmp(algorithms[i].name, algorithm) == 0)
            chosen = &algorithms[i];
    if (!chosen || strcmp(json_text_or(key, "kty", ""), chosen->key_type) != 0 ||
        strcmp(json_text_or(key, "alg", algorithm), algorithm) != 0 ||
        strcmp(json_text_or(key, "use", "sig"), "sig") != 0)
        return false;
    uint8_t der[DER_SIGNATURE_BYTES];
    if (chosen->curve)
        signature = der_signature(verifier, signature, chosen->number_size, der);
    EVP_PKEY *imported = import_key(verifier, chosen, key);
    EVP_MD_CTX *context = verifier->EVP_MD_CTX_new();
    bool valid = signature.size && imported && context &&
                 verifier->EVP_DigestVerifyInit_ex(context, NULL, chosen->digest, NULL, NULL, imported, NULL) == 1 &&
                 verifier->EVP_DigestVerify(context, signature.data, signature.size, message.data, message.size) == 1;
    verifier->EVP_MD_CTX_free(context);
    verifier->EVP_PKEY_free(imported);
    return valid;
}
