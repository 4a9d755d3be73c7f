/* aes_encrypt and aes_decrypt. An encrypted value is the initialisation vector, the cipher text and GCM's tag. */
#include "base/random.h"
#include "net/crypto.h"
#include "sql/functions/text/characters.h"

static const struct {
    const char *name;
    const char *padding;
    size_t vector_size;
} modes[] = {
    [AES_ECB] = {"ECB", "PKCS", 0},
    [AES_CBC] = {"CBC", "PKCS", 16},
    [AES_GCM] = {"GCM", "NONE", 12},
};

static serac_status read_settings(const sql_row *row, const value *args, aes_settings *settings, serac_error *error)
{
    *settings = (aes_settings){.key = args[1].bytes, .authenticated = args[row->call->count - 1].bytes};
    if (settings->key.size != 16 && settings->key.size != 24 && settings->key.size != 32)
        return fail(error, SERAC_INVALID, "an AES key has 16, 24 or 32 bytes, not %zu", settings->key.size);
    while (settings->mode < AES_GCM && !text_is_word(args[2].bytes, modes[settings->mode].name))
        settings->mode++;
    if (!text_is_word(args[2].bytes, modes[settings->mode].name) ||
        !(text_is_word(args[3].bytes, "DEFAULT") || text_is_word(args[3].bytes, modes[settings->mode].padding)))
        return fail(error, SERAC_INVALID, "AES takes the mode ECB or CBC with the padding PKCS, or GCM with NONE");
    if (settings->authenticated.size && settings->mode != AES_GCM)
        return fail(error, SERAC_INVALID, "only the mode GCM of AES takes additional authenticated data");
    return SERAC_OK;
}

static serac_status aes_encrypt(const sql_row *row, const value *args, value *result, serac_error *error)
{
    aes_settings settings;
    TRY(read_settings(row, args, &settings, error));
    uint8_t fresh[16];
    size_t size = modes[settings.mode].vector_size;
    if (args[4].bytes.size == 0)
        TRY(random_bytes(fresh, size, error));
    else if (args[4].bytes.size != size)
        return fail(error, SERAC_INVALID, "the initialisation vector of AES in the mode %s has %zu bytes, not %zu",
                    modes[settings.mode].name, size, args[4].bytes.size);
    settings.vector = args[4].bytes.size ? args[4].bytes.data : fresh;
    buffer_append(row->text, settings.vector, size);
    TRY(crypto_aes(row->environment->context, &settings, true, args[0].bytes, row->text, error));
    return sql_return_text(row, result);
}

static serac_status aes_decrypt(const sql_row *row, const value *args, value *result, serac_error *error)
{
    aes_settings settings;
    TRY(read_settings(row, args, &settings, error));
    size_t size = modes[settings.mode].vector_size;
    if (args[0].bytes.size < size)
        return fail(error, SERAC_INVALID, "the value is too short to have been encrypted with AES");
    settings.vector = args[0].bytes.data;
    TRY(crypto_aes(row->environment->context, &settings, false, text_from(args[0].bytes, size), row->text, error));
    return sql_return_text(row, result);
}

#define SETTINGS "binary, binary, string = 'GCM', string = 'DEFAULT', binary = ''"

const sql_function sql_aes_functions[] = {
    {"aes_encrypt", SETTINGS ", binary = '' -> binary", .kernel = aes_encrypt},
    {"aes_decrypt", SETTINGS " -> binary", .kernel = aes_decrypt},
    {"try_aes_decrypt", SETTINGS " -> binary", .kernel = aes_decrypt, .flags = SQL_TRIES},
    {0},
};
