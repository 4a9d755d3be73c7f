/* The forms of ALTER TABLE that create, replace and drop branches and tags. */
#include "sql/ddl/alter_table.h"
#include "table/refs.h"

#define MS_PER_MINUTE INT64_C(60000)

static const struct {
    const char *names;
    int64_t milliseconds;
} time_units[] = {
    {"DAYS DAY", 24 * 60 * MS_PER_MINUTE},
    {"HOURS HOUR", 60 * MS_PER_MINUTE},
    {"MINUTES MINUTE", MS_PER_MINUTE},
};

static serac_status parse_count(sql_parser *in, int64_t *count, serac_error *error)
{
    const sql_token *token = in->at;
    TRY(sql_parse_integer(in, count, error));
    if (*count < 1 || *count > INT32_MAX)
        return sql_fail_at(in, token, error, SERAC_INVALID, "a retention must be from 1 to %d", INT32_MAX);
    return SERAC_OK;
}

static serac_status parse_age(sql_parser *in, int64_t *milliseconds, serac_error *error)
{
    int64_t count;
    TRY(parse_count(in, &count, error));
    for (size_t i = 0; i < COUNT_OF(time_units); i++) {
        if (sql_token_is_any(in->at, time_units[i].names)) {
            in->at++;
            *milliseconds = count * time_units[i].milliseconds;
            return SERAC_OK;
        }
    }
    return sql_fail_expected(in, "DAYS, HOURS or MINUTES", error);
}

static serac_status parse_snapshot_retention(sql_parser *in, snapshot_ref *ref, serac_error *error)
{
    if (in->at->kind != SQL_END && sql_token_is(in->at + 1, "SNAPSHOTS")) {
        int64_t count;
        TRY(parse_count(in, &count, error));
        ref->min_snapshots_to_keep = (int32_t)count;
        in->at++;
        if (in->at->kind == SQL_END)
            return SERAC_OK;
    }
    return parse_age(in, &ref->max_snapshot_age_ms, error);
}

static serac_status parse_kind(sql_parser *in, bool *is_tag, serac_error *error)
{
    *is_tag = sql_accept(in, "TAG");
    return *is_tag || sql_accept(in, "BRANCH") ? SERAC_OK : sql_fail_expected(in, "BRANCH or TAG", error);
}

serac_status sql_set_ref(sql_statement *statement, serac_table *table, serac_error *error)
{
    sql_parser *in = &statement->in;
    ref_mode mode = REF_CREATE;
    if (sql_accept(in, "CREATE OR REPLACE"))
        mode = REF_CREATE_OR_REPLACE;
    else if (!sql_accept(in, "CREATE") && sql_accept(in, "REPLACE"))
        mode = REF_REPLACE;
    snapshot_ref ref = {.snapshot_id = SNAPSHOT_NONE};
    TRY(parse_kind(in, &ref.is_tag, error));
    if (mode == REF_CREATE && sql_accept(in, "IF NOT EXISTS"))
        mode = REF_CREATE_IF_NOT_EXISTS;
    TRY(sql_parse_identifier(in, &ref.name, error));
    if (sql_sees(in, "AS")) {
        TRY(sql_expect(in, "AS OF VERSION", error));
        TRY(sql_parse_integer(in, &ref.snapshot_id, error));
        if (ref.snapshot_id == SNAPSHOT_NONE)
            return fail(error, SERAC_NOT_FOUND, "%s has no snapshot -1", table_name_text(table->name).text);
    }
    if (sql_accept(in, "RETAIN"))
        TRY(parse_age(in, &ref.max_ref_age_ms, error));
    if (!ref.is_tag && sql_sees(in, "WITH")) {
        TRY(sql_expect(in, "WITH SNAPSHOT RETENTION", error));
        TRY(parse_snapshot_retention(in, &ref, error));
    }
    TRY(sql_expect_end(in, error));
    return table_set_ref(table, &ref, mode, error);
}

serac_status sql_drop_ref(sql_statement *statement, serac_table *table, serac_error *error)
{
    sql_parser *in = &statement->in;
    bool is_tag;
    const char *name;
    TRY(sql_expect(in, "DROP", error));
    TRY(parse_kind(in, &is_tag, error));
    bool if_exists = sql_accept(in, "IF EXISTS");
    TRY(sql_parse_identifier(in, &name, error));
    TRY(sql_expect_end(in, error));
    return table_drop_ref(table, name, is_tag, if_exists, error);
}
