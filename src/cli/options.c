/* The values of options, by type. */
#include "base/text.h"
#include "cli/command.h"
#include "sql/filter.h"

typedef struct unit {
    const char *name;
    double factor;
} unit;

static const unit size_units[] = {
    {"", 1},         {"b", 1},       {"k", 0x1p10},   {"kb", 0x1p10},  {"kib", 0x1p10},
    {"m", 0x1p20},   {"mb", 0x1p20}, {"mib", 0x1p20}, {"g", 0x1p30},   {"gb", 0x1p30},
    {"gib", 0x1p30}, {"t", 0x1p40},  {"tb", 0x1p40},  {"tib", 0x1p40}, {0},
};

static const unit duration_units[] = {
    {"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"min", 60e3}, {"h", 3600e3}, {"d", 86400e3}, {0},
};

const char *cli_value(const cli *cli, const char *name)
{
    for (size_t i = cli->options.count; i-- > 0;) {
        if (strcmp(cli->options.items[i].key, name) == 0)
            return cli->options.items[i].value;
    }
    return NULL;
}

bool cli_flag(const cli *cli, const char *name)
{
    return cli_value(cli, name) != NULL;
}

serac_status cli_integer(cli *cli, const char *name, int64_t minimum, int64_t *number, serac_error *error)
{
    const char *text = cli_value(cli, name);
    if (text && (!text_to_integer(slice_from_string(text), number) || *number < minimum))
        return fail_usage(cli, error, "--%s needs a whole number of %" PRId64 " or more, not '%s'", name, minimum,
                          text);
    return SERAC_OK;
}

static bool parse_quantity(const char *text, const unit *units, int64_t *quantity)
{
    size_t digits = strspn(text, "0123456789.");
    slice suffix = slice_from_string(text + digits + strspn(text + digits, " "));
    while (units->name && !text_is_word(suffix, units->name))
        units++;
    double amount;
    if (!units->name || !text_to_real(slice_of(text, digits), &amount))
        return false;
    amount *= units->factor;
    if (amount < 1 || amount > 0x1p62)
        return false;
    *quantity = (int64_t)amount;
    return true;
}

serac_status cli_size(cli *cli, const char *name, int64_t *bytes, serac_error *error)
{
    const char *text = cli_value(cli, name);
    if (text && !parse_quantity(text, size_units, bytes))
        return fail_usage(cli, error, "--%s needs a size such as 512MB or 2GB, not '%s'", name, text);
    return SERAC_OK;
}

serac_status cli_duration(cli *cli, const char *name, int64_t *milliseconds, serac_error *error)
{
    const char *text = cli_value(cli, name);
    if (text && !parse_quantity(text, duration_units, milliseconds))
        return fail_usage(cli, error, "--%s needs a duration such as 500ms, 5s or 2h, not '%s'", name, text);
    return SERAC_OK;
}

serac_status cli_properties(cli *cli, const char *name, properties *settings, serac_error *error)
{
    for (size_t i = 0; i < cli->options.count; i++) {
        const property *option = &cli->options.items[i];
        if (strcmp(option->key, name) != 0)
            continue;
        const char *equals = strchr(option->value, '=');
        if (!equals || equals == option->value)
            return fail_usage(cli, error, "--%s needs a name, an equals sign and a value", name);
        const char *key = arena_string(&cli->arena, slice_of(option->value, (size_t)(equals - option->value)));
        TRY_ALLOC(key && properties_set(&cli->arena, settings, key, equals + 1), error);
    }
    return SERAC_OK;
}

/* The length of the text before the first comma that no quotes protect. */
static size_t name_length(const char *text)
{
    char quote = 0;
    size_t length = 0;
    for (; text[length] && (quote || text[length] != ','); length++) {
        if (text[length] == quote)
            quote = 0;
        else if (!quote && (text[length] == '"' || text[length] == '`'))
            quote = text[length];
    }
    return length;
}

serac_status cli_names(cli *cli, const char *name, string_list *names, serac_error *error)
{
    for (const char *text = cli_value(cli, name); text;) {
        text += strspn(text, " ");
        size_t length = name_length(text);
        slice item = slice_of(text, length);
        while (item.size && text[item.size - 1] == ' ')
            item.size--;
        if (!item.size)
            return fail_usage(cli, error, "--%s has an empty name", name);
        if (item.size > 2 && strchr("\"`", text[0]) && strchr(text + 1, text[0]) == text + item.size - 1)
            item = slice_of(text + 1, item.size - 2);
        const char *copy = arena_string(&cli->arena, item);
        TRY_ALLOC(copy && list_push(&cli->arena, names, copy), error);
        text = text[length] ? text + length + 1 : NULL;
    }
    return SERAC_OK;
}

serac_status cli_filter(cli *cli, const expression **filter, serac_error *error)
{
    const char *text = cli_value(cli, "where");
    *filter = NULL;
    if (!text)
        return SERAC_OK;
    return error_prefix(error, sql_filter_parse(cli->context, &cli->arena, text, filter, error), "--where");
}
