#include "sql/dml/target.h"

#include "base/text.h"
#include "sql/names.h"
#include "sql/settings.h"
#include "table/write/destination.h"

void sql_skip_table_keyword(sql_parser *in)
{
    if (sql_token_is(in->at, "TABLE") && sql_token_is_name(in->at + 1) &&
        !sql_token_is_any(in->at + 1, "VALUES SELECT WITH FROM PARTITION BY REPLACE"))
        in->at++;
}

static serac_status apply_write_settings(sql_statement *statement, sql_target *target, serac_error *error)
{
    const properties *settings = &statement->session->settings;
    for (size_t i = 0; i < settings->count; i++) {
        const property *setting = &settings->items[i];
        if (text_starts_with(setting->key, SETTING_SUMMARY_PREFIX))
            TRY_ALLOC(properties_set(statement->arena, &target->write.summary,
                                     setting->key + strlen(SETTING_SUMMARY_PREFIX), setting->value),
                      error);
    }
    const char *branch;
    TRY(sql_audit_branch(statement->session, target->table->metadata, &branch, error));
    if (branch && target->write.branch && strcmp(branch, target->write.branch) != 0)
        return fail(error, SERAC_INVALID, "cannot write to the branch %s while " SETTING_WAP_BRANCH " is %s",
                    target->write.branch, branch);
    if (branch)
        target->write.branch = branch;
    target->write.wap_id = properties_get(settings, SETTING_WAP_ID, NULL);
    return SERAC_OK;
}

serac_status sql_open_target(sql_statement *statement, const sql_name *name, sql_target *target, serac_error *error)
{
    *target = (sql_target){0};
    sql_name table = *name;
    const char *last = name->parts[name->count - 1];
    if (name->count > 1 && text_starts_with(last, BRANCH_PREFIX)) {
        sql_place place;
        TRY(sql_resolve_place(statement, &statement->session->scope, name, &place, error));
        TRY(sql_find_table(statement, place, &target->table, error));
        if (!target->table) {
            table.count--;
            target->write.branch = last + strlen(BRANCH_PREFIX);
        }
    }
    TRY(sql_open_table(statement, &table, true, &target->table, error));
    return apply_write_settings(statement, target, error);
}
