#include "server/digest.h"

#include "base/text.h"
#include "net/crypto.h"

serac_status digest_text(const serac_catalog *catalog, arena *arena, slice bytes, const char **text, serac_error *error)
{
    uint8_t digest[SHA256_BYTES];
    TRY(crypto_sha256(catalog_context(catalog), bytes, digest, error));
    buffer digits = {0};
    text_append_hex(&digits, slice_of(digest, sizeof digest));
    TRY_ALLOC(*text = buffer_finish(&digits, arena), error);
    return SERAC_OK;
}
