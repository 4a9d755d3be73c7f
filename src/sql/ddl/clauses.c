#include "sql/ddl/clauses.h"

#include "sql/names.h"
#include "sql/query.h"
#include "sql/types.h"

serac_status sql_parse_default(sql_statement *statement, const data_type *type, const value **constant,
                               serac_error *error)
{
    sql_parser *in = &statement->in;
    sql_span span;
    TRY(sql_parse_expression(in, ", NOT COMMENT FIRST AFTER", "a value", &span, error));
    /* Iceberg stores a value, so a default of now() would be this moment for ever. */
    for (const sql_token *token = span.first; token < span.end; token++) {
        if (sql_token_is_any(token, "current_timestamp current_date current_time localtimestamp localtime now today "
                                    "get_current_timestamp curdate unix_timestamp random rand randn randstr uniform "
                                    "uuid uuidv4 uuidv7 gen_random_uuid SELECT") &&
            token[1].kind != SQL_STRING)
            return sql_fail_at(in, token, error, SERAC_UNSUPPORTED, "a default must be a constant");
    }
    value *item;
    TRY_ALLOC(item = arena_new(statement->arena, value, 1), error);
    TRY(error_prefix(error, sql_evaluate(statement, span, type, item, error), "DEFAULT"));
    if (!item->is_null && type_is_nested(type))
        return sql_fail_at(in, span.first, error, SERAC_UNSUPPORTED,
                           "a %s cannot have a default, since Java Iceberg would not open the table",
                           type_kind_name(type->kind));
    *constant = item->is_null ? NULL : item;
    return SERAC_OK;
}

serac_status sql_parse_stored_type(sql_parser *in, const data_type **type, serac_error *error)
{
    const sql_token *first = in->at;
    TRY(sql_parse_type(in, type, error));
    return sql_point_at(error, sql_stored_type(in->arena, *type, type, error), in->script, first->start);
}

serac_status sql_parse_column(sql_statement *statement, field *column, serac_error *error)
{
    sql_parser *in = &statement->in;
    column->id = FIELD_NO_ID;
    TRY(sql_parse_stored_type(in, &column->type, error));
    for (;;) {
        if (sql_accept(in, "NOT NULL"))
            column->required = true;
        else if (sql_accept(in, "DEFAULT"))
            TRY(sql_parse_default(statement, column->type, &column->write_default, error));
        else if (sql_accept(in, "COMMENT"))
            TRY(sql_parse_string(in, &column->doc, error));
        else if (sql_token_is_any(in->at, "PRIMARY UNIQUE REFERENCES CHECK GENERATED"))
            return sql_fail_at(in, in->at, error, SERAC_UNSUPPORTED,
                               "Iceberg has no constraints but NOT NULL; a key is set by SET IDENTIFIER FIELDS");
        else if (!sql_accept(in, "NULL"))
            return SERAC_OK;
    }
}

typedef serac_status term_parser(arena *arena, slice text, term_list *terms, serac_error *error);

static serac_status parse_terms(sql_parser *in, const char *stops, term_parser *parse, term_list *terms,
                                serac_error *error)
{
    sql_span span;
    TRY(sql_parse_span(in, stops, "a column or a transform", &span, error));
    /* Without comments. */
    buffer text = {0};
    for (const sql_token *token = span.first; token < span.end; token++)
        buffer_printf(&text, "%s%.*s", token > span.first && token->start > token[-1].end ? " " : "",
                      (int)(token->end - token->start), in->script + token->start);
    const char *joined;
    TRY_ALLOC(joined = buffer_finish(&text, in->arena), error);
    return sql_point_at(error, parse(in->arena, slice_from_string(joined), terms, error), in->script,
                        span.first->start);
}

serac_status sql_parse_partition_terms(sql_parser *in, const char *stops, term_list *terms, serac_error *error)
{
    return parse_terms(in, stops, terms_parse_partition, terms, error);
}

serac_status sql_parse_sort_terms(sql_parser *in, const char *stops, term_list *terms, serac_error *error)
{
    return parse_terms(in, stops, terms_parse_sort, terms, error);
}

serac_status sql_parse_keys(sql_parser *in, string_list *keys, serac_error *error)
{
    sql_accept(in, "IF EXISTS");
    TRY(sql_expect(in, "(", error));
    do {
        const char *key;
        TRY(sql_parse_key(in, &key, error));
        TRY_ALLOC(list_push(in->arena, keys, key), error);
    } while (sql_accept(in, ","));
    return sql_expect(in, ")", error);
}

serac_status sql_parse_property(sql_parser *in, const char *key, properties *settings, serac_error *error)
{
    const char *text;
    TRY(sql_parse_string(in, &text, error));
    TRY_ALLOC(properties_set(in->arena, settings, key, text), error);
    return SERAC_OK;
}

serac_status sql_rename(sql_statement *statement, const sql_name *from, entry_kind kind, serac_error *error)
{
    sql_name to;
    TRY(sql_parse_name(&statement->in, &to, error));
    TRY(sql_expect_end(&statement->in, error));
    TRY(sql_refuse_in_transaction(statement, "RENAME TO", error));

    sql_place source;
    sql_place target;
    bool exists;
    TRY(sql_resolve_place(statement, &statement->session->scope, from, &source, error));
    TRY(sql_resolve_place(statement, &(sql_scope){catalog_name(source.catalog), source.name.space}, &to, &target,
                          error));
    if (target.catalog != source.catalog)
        return fail(error, SERAC_UNSUPPORTED, "cannot rename from the catalog %s to the catalog %s",
                    catalog_name(source.catalog), catalog_name(target.catalog));
    TRY(catalog_exists(source.catalog, kind, source.name, &exists, error));
    if (!exists)
        return sql_fail_missing(source, kind, error);
    TRY(sql_prepare_namespace(statement, target, error));
    TRY(catalog_rename(source.catalog, kind, source.name, target.name, error));
    sql_summarize(statement, "Renamed %s to %s", table_name_text(source.name).text, table_name_text(target.name).text);
    return SERAC_OK;
}
