#include "catalog/jdbc/postgres_settings.h"

#include "base/buffer.h"
#include "base/text.h"

#define NON_VALIDATING_FACTORY "org.postgresql.ssl.NonValidatingFactory"

static const property counterparts[] = {
    {"jdbc.user", "user"},
    {"jdbc.password", "password"},
    {"jdbc.options", "options"},
    {"jdbc.sslmode", "sslmode"},
    {"jdbc.sslrootcert", "sslrootcert"},
    {"jdbc.sslcert", "sslcert"},
    {"jdbc.sslkey", "sslkey"},
    {"jdbc.sslpassword", "sslpassword"},
    {"jdbc.channelBinding", "channel_binding"},
    {"jdbc.gssEncMode", "gssencmode"},
    {"jdbc.requireAuth", "require_auth"},
};

/* The case of a key is ignored, because an environment variable cannot spell it. */
static bool is_key(const property *setting, const char *key)
{
    return text_is_word(slice_from_string(setting->key), key);
}

static serac_status set_unless_given(arena *arena, properties *parameters, const char *key, const char *value,
                                     serac_error *error)
{
    TRY_ALLOC(properties_get(parameters, key, NULL) || properties_set(arena, parameters, key, value), error);
    return SERAC_OK;
}

/* Sets one of the server's variables for the connection. */
static serac_status add_option(arena *arena, properties *parameters, const char *variable, const char *value,
                               serac_error *error)
{
    buffer options = {0};
    buffer_printf(&options, "%s -c %s=", properties_get(parameters, "options", ""), variable);
    for (; *value; value++) {
        if (strchr(" \t\r\n\f\v\\", *value))
            buffer_append_byte(&options, '\\');
        buffer_append_byte(&options, (uint8_t)*value);
    }
    const char *text = buffer_finish(&options, arena);
    TRY_ALLOC(text && properties_set(arena, parameters, "options", text), error);
    return SERAC_OK;
}

static const char *counterpart_of(const property *setting)
{
    for (size_t i = 0; i < COUNT_OF(counterparts); i++) {
        if (is_key(setting, counterparts[i].key))
            return counterparts[i].value;
    }
    return NULL;
}

static serac_status apply_other(arena *arena, const properties *settings, const property *setting,
                                properties *parameters, serac_error *error)
{
    if (is_key(setting, "jdbc.currentSchema"))
        return add_option(arena, parameters, "search_path", setting->value, error);
    if (is_key(setting, "jdbc.readOnly"))
        return add_option(arena, parameters, "default_transaction_read_only", setting->value, error);
    if (is_key(setting, "jdbc.ssl")) {
        bool verifies = strcmp(properties_get(settings, "jdbc.sslfactory", ""), NON_VALIDATING_FACTORY) != 0;
        if (text_is_word(slice_from_string(setting->value), "false"))
            return SERAC_OK;
        return set_unless_given(arena, parameters, "sslmode", verifies ? "verify-full" : "require", error);
    }
    bool is_understood = is_key(setting, "jdbc.sslfactory") && strcmp(setting->value, NON_VALIDATING_FACTORY) == 0;
    if (text_starts_with(setting->key, "jdbc.ssl") && !is_understood)
        return fail(error, SERAC_UNSUPPORTED,
                    "%s is not supported: use jdbc.sslmode, jdbc.sslrootcert, jdbc.sslcert and jdbc.sslkey",
                    setting->key);
    return SERAC_OK;
}

serac_status postgres_settings_apply(arena *arena, const properties *settings, properties *parameters,
                                     serac_error *error)
{
    for (size_t i = 0; i < settings->count; i++) {
        const char *parameter = counterpart_of(&settings->items[i]);
        if (parameter)
            TRY(set_unless_given(arena, parameters, parameter, settings->items[i].value, error));
    }
    for (size_t i = 0; i < settings->count; i++) {
        if (!counterpart_of(&settings->items[i]))
            TRY(apply_other(arena, settings, &settings->items[i], parameters, error));
    }
    return SERAC_OK;
}
