/* SET and RESET. */
#include "sql/settings.h"

#include "base/text.h"
#include "metadata/table_properties.h"
#include "sql/execute.h"
#include "sql/query.h"
#include "sql/statement_table.h"

/* The session keeps this one apart from the others, so that RESET alone leaves it as it is. */
#define SETTING_DIALECT "dialect"

typedef struct setting {
    const char *name;
    const char *alias;
    const char *choices[3]; /* the default first; none for any text */
} setting;

static const setting known_settings[] = {
    {SETTING_DIALECT},
    {SETTING_TIME_ZONE, "timezone"},
    {SETTING_OVERWRITE_MODE, "partition_overwrite_mode", {"static", "dynamic"}},
    {SETTING_WAP_ID, "wap.id"},
    {SETTING_WAP_BRANCH, "wap.branch"},
    {SETTING_TIMESTAMP_TYPE, NULL, {"TIMESTAMP_LTZ", "TIMESTAMP_NTZ"}},
    {"spark.sql.ansi.enabled", NULL, {"true"}},
};

serac_status sql_audit_branch(const serac_session *session, const table_metadata *metadata, const char **branch,
                              serac_error *error)
{
    *branch = properties_get(&session->settings, SETTING_WAP_BRANCH, NULL);
    bool enabled = false;
    if (*branch)
        TRY(table_property_boolean(&metadata->properties, PROPERTY_WAP_ENABLED, &enabled, error));
    if (!enabled)
        *branch = NULL;
    if (*branch && properties_get(&session->settings, SETTING_WAP_ID, NULL))
        return fail(error, SERAC_INVALID, "set " SETTING_WAP_ID " or " SETTING_WAP_BRANCH ", not both");
    return SERAC_OK;
}

static serac_status parse_setting(sql_parser *in, setting *found, serac_error *error)
{
    const sql_token *token = in->at;
    const char *key = SETTING_TIME_ZONE;
    if (!sql_accept(in, "TIME ZONE"))
        TRY(sql_parse_key(in, &key, error));
    *found = (setting){key};
    if (text_starts_with(key, SETTING_SUMMARY_PREFIX))
        return SERAC_OK;
    const char *names[COUNT_OF(known_settings)];
    for (size_t i = 0; i < COUNT_OF(known_settings); i++) {
        *found = known_settings[i];
        names[i] = found->name;
        if (text_is_word(slice_from_string(key), found->name) ||
            (found->alias && text_is_word(slice_from_string(key), found->alias)))
            return SERAC_OK;
    }
    const char *nearest = text_nearest(key, names, COUNT_OF(names));
    if (nearest)
        return sql_fail_at(in, token, error, SERAC_INVALID, "unknown setting %s; did you mean %s?", key, nearest);
    return sql_fail_at(in, token, error, SERAC_INVALID, "unknown setting %s; SET alone lists them", key);
}

static serac_status add_setting_row(sql_statement *statement, sql_rows *rows, const setting *shown, serac_error *error)
{
    const char *fallback = strcmp(shown->name, SETTING_TIME_ZONE) == 0 ? "UTC" : shown->choices[0];
    const char *text = properties_get(&statement->session->settings, shown->name, fallback);
    if (strcmp(shown->name, SETTING_DIALECT) == 0)
        text = statement->session->is_spark ? "spark" : "duckdb";
    return SQL_ROW(statement, rows, error, value_from_string(shown->name), value_from_string(text));
}

static serac_status show_settings(sql_statement *statement, const setting *shown, size_t count, serac_error *error)
{
    static const sql_column columns[] = {{"key", TYPE_STRING}, {"value", TYPE_STRING}, {NULL}};
    sql_rows rows = {columns};
    for (size_t i = 0; i < count; i++)
        TRY(add_setting_row(statement, &rows, &shown[i], error));
    return sql_rows_finish(statement, &rows, error);
}

/* DuckDB holds the zones. It spells Spark's '+02:00' as 'GMT+02:00'. */
static serac_status check_time_zone(sql_statement *statement, const char **zone, serac_error *error)
{
    if (text_is_word(slice_from_string(*zone), "UTC"))
        *zone = "UTC";
    if (strcmp(*zone, "UTC") == 0)
        return SERAC_OK;
    if (**zone == '+' || **zone == '-')
        TRY_ALLOC(*zone = arena_printf(statement->arena, "GMT%s", *zone), error);
    sql_query *query;
    const data_type *type;
    statement->time_zone = *zone;
    TRY(sql_query_new(statement, &query, error));
    buffer_append_string(&query->text, "SELECT 1");
    return sql_query_describe(query, &type, error);
}

static serac_status check_choice(const setting *changed, const char **text, serac_error *error)
{
    const char *const *choices = changed->choices;
    for (size_t i = 0; choices[i]; i++) {
        if (text_is_word(slice_from_string(*text), choices[i])) {
            *text = choices[i];
            return SERAC_OK;
        }
    }
    return fail(error, SERAC_INVALID, "%s must be %s%s%s, not %s", changed->name, choices[0], choices[1] ? " or " : "",
                choices[1] ? choices[1] : "", *text);
}

serac_status sql_set(sql_statement *statement, serac_error *error)
{
    sql_parser *in = &statement->in;
    if (in->at->kind == SQL_END)
        return show_settings(statement, known_settings, COUNT_OF(known_settings), error);
    setting changed;
    TRY(parse_setting(in, &changed, error));
    if (in->at->kind == SQL_END)
        return show_settings(statement, &changed, 1, error);
    if (!sql_accept(in, "="))
        sql_accept(in, "TO");

    const char *text;
    if (in->at->kind == SQL_STRING || in->at->kind == SQL_QUOTED || in->at->kind == SQL_PARAMETER) {
        TRY(sql_parse_string(in, &text, error));
    } else {
        sql_span span;
        TRY(sql_parse_span(in, "", "a value", &span, error));
        TRY_ALLOC(text = sql_span_text(statement->arena, span), error);
    }
    TRY(sql_expect_end(in, error));
    if (strcmp(changed.name, SETTING_DIALECT) == 0)
        return sql_session_set_dialect(statement->session, text, error);
    if (changed.choices[0])
        TRY(check_choice(&changed, &text, error));
    if (strcmp(changed.name, SETTING_TIME_ZONE) == 0)
        TRY(check_time_zone(statement, &text, error));
    TRY_ALLOC(properties_set(&statement->session->arena, &statement->session->settings, changed.name, text), error);
    return SERAC_OK;
}

serac_status sql_reset(sql_statement *statement, serac_error *error)
{
    if (statement->in.at->kind == SQL_END) {
        statement->session->settings.count = 0;
        return SERAC_OK;
    }
    setting removed;
    TRY(parse_setting(&statement->in, &removed, error));
    TRY(sql_expect_end(&statement->in, error));
    if (strcmp(removed.name, SETTING_DIALECT) == 0)
        return sql_session_set_dialect(statement->session, NULL, error);
    properties_remove(&statement->session->settings, removed.name);
    return SERAC_OK;
}
