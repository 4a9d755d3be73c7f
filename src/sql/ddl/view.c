/* CREATE, ALTER and DROP VIEW. Reading a view is in sql/expand.c. */
#include "base/calendar.h"
#include "base/text.h"
#include "base/version.h"
#include "sql/ddl/clauses.h"
#include "sql/names.h"
#include "sql/piece.h"
#include "sql/statement_table.h"
#include "sql/types.h"

#define DROP_DIALECT_PROPERTY "replace.drop-dialect.allowed"
/* Spark reads another dialect as its own when a view has no text for it. This text makes it fail instead. */
#define NOT_FOR_SPARK "SELECT * FROM `this view is in the dialect of DuckDB, which Spark cannot read`"

typedef struct view_request {
    bool may_replace;
    bool must_replace;
    bool if_not_exists;
    bool is_temporary;
    bool is_global;
    sql_name name;
    string_list columns;
    string_list docs; /* of the columns; NULL for none */
    properties settings;
    sql_span query;
} view_request;

static serac_status parse_columns(sql_parser *in, view_request *request, serac_error *error)
{
    do {
        const char *name;
        const char *doc = NULL;
        TRY(sql_parse_identifier(in, &name, error));
        if (sql_accept(in, "COMMENT"))
            TRY(sql_parse_string(in, &doc, error));
        TRY_ALLOC(list_push(in->arena, &request->columns, name) && list_push(in->arena, &request->docs, doc), error);
    } while (sql_accept(in, ","));
    return sql_expect(in, ")", error);
}

static serac_status parse_query(sql_parser *in, view_request *request, serac_error *error)
{
    TRY(sql_parse_query(in, &request->query, error));
    for (const sql_token *token = request->query.first; token < request->query.end; token++) {
        if (token->kind == SQL_PARAMETER)
            return sql_fail_at(in, token, error, SERAC_INVALID, "a view cannot have parameters");
        if (in->is_spark && in->timestamp_is_ntz && sql_token_is(token, "TIMESTAMP"))
            return sql_fail_at(in, token, error, SERAC_UNSUPPORTED,
                               "a view does not keep spark.sql.timestampType; write TIMESTAMP_NTZ");
    }
    return SERAC_OK;
}

/* The columns of the query under the names that the request gives them. */
static serac_status describe_view(sql_statement *statement, const view_request *request, const sql_view_body *body,
                                  sql_prepared *prepared, const data_type **type, serac_error *error)
{
    TRY(sql_prepare_view(statement, body, request->query, prepared, error));
    TRY(sql_prepared_type(prepared, type, error));
    size_t count = (*type)->field_count;
    if (request->columns.count == 0)
        return SERAC_OK;
    if (request->columns.count != count)
        return fail(error, SERAC_INVALID, "the view names %zu column%s, but its query has %zu", request->columns.count,
                    sql_plural((int64_t)request->columns.count), count);
    field *fields;
    TRY_ALLOC(fields = arena_copy(statement->arena, (*type)->fields, count * sizeof *fields), error);
    for (size_t i = 0; i < count; i++) {
        fields[i].name = request->columns.items[i];
        fields[i].doc = request->docs.items[i];
    }
    TRY_ALLOC(*type = type_nested(statement->arena, TYPE_STRUCT, fields, count), error);
    return SERAC_OK;
}

static serac_status create_temporary(sql_statement *statement, const view_request *request, serac_error *error)
{
    serac_session *session = statement->session;
    temporary_view view = {request->name.parts[0], .columns = request->columns};
    if (request->name.count > 1 && !sql_find_temporary(session, &request->name))
        return sql_fail_at(&statement->in, request->name.token, error, SERAC_INVALID,
                           "the name of a temporary view has one part");
    if (request->is_global || request->name.count > 1)
        TRY_ALLOC(view.name = arena_printf(statement->arena, GLOBAL_TEMPORARY ".%s",
                                           request->name.parts[request->name.count - 1]),
                  error);
    if (sql_session_find_view(session, view.name) && !request->may_replace)
        return request->if_not_exists ? SERAC_OK
                                      : fail(error, SERAC_EXISTS, "temporary view %s already exists", view.name);
    const data_type *type;
    sql_prepared prepared;
    TRY(describe_view(statement, request, &(sql_view_body){session->scope, view.name}, &prepared, &type, error));
    TRY_ALLOC(view.sql = sql_span_text(statement->arena, request->query), error);
    TRY(sql_session_add_view(session, &view, error));
    sql_summarize(statement, "Created temporary view %s", view.name);
    return SERAC_OK;
}

static serac_status define_view(sql_statement *statement, const view_request *request, sql_place place,
                                view_definition *definition, const char **extension, serac_error *error)
{
    arena *arena = statement->arena;
    const sql_scope *scope = &statement->session->scope;
    const data_type *type;
    sql_prepared prepared;
    int32_t last_id = 0;
    TRY(describe_view(statement, request, &(sql_view_body){*scope, .stored = place}, &prepared, &type, error));
    const char *temporary = prepared.analyzer ? sql_analyzer_temporary(prepared.analyzer) : NULL;
    if (temporary)
        return fail(error, SERAC_INVALID, "a stored view cannot use %s, which lasts only for this session", temporary);
    *extension = prepared.analyzer ? sql_analyzer_extension(prepared.analyzer) : NULL;
    TRY(sql_stored_type(arena, type, &type, error));
    TRY(type_assign_ids(arena, type, NULL, &last_id, &type, error));
    TRY(schema_new(arena, 0, type, NULL, 0, &definition->schema, error));

    view_version *version = &definition->version;
    view_representation text = {sql_dialect_name(request->query.is_spark), sql_span_text(arena, request->query)};
    TRY_ALLOC(text.sql && list_push(arena, &version->representations, text), error);
    if (!request->query.is_spark)
        TRY_ALLOC(list_push(arena, &version->representations, (view_representation){"spark", NOT_FOR_SPARK}), error);
    /* Left out, the catalog is the view's own, whatever another engine calls it. */
    if (strcmp(scope->catalog, catalog_name(place.catalog)) != 0)
        version->default_catalog = scope->catalog;
    for (size_t i = 0; i < scope->space.count; i++)
        TRY_ALLOC(list_push(arena, &version->default_namespace, scope->space.levels[i]), error);
    TRY_ALLOC(properties_set(arena, &version->summary, "engine-name", "serac") &&
                  properties_set(arena, &version->summary, "engine-version", library_version()),
              error);
    version->timestamp_ms = clock_now_ms();
    definition->properties = request->settings;
    return SERAC_OK;
}

static serac_status update_view(sql_statement *statement, sql_place place, const view_metadata *view,
                                metadata_update update, serac_error *error)
{
    metadata_changes changes = {0};
    TRY(changes_require(statement->arena, &changes, (metadata_requirement){REQUIRE_VIEW_UUID, view->uuid}, error));
    TRY(changes_add(statement->arena, &changes, update, error));
    return catalog_commit_view(place.catalog, place.name, &changes, NULL, error);
}

/* Whether a version has no text that another engine reads. */
static bool is_only_duckdb(const view_version *version)
{
    for (size_t i = 0; i < version->representations.count; i++) {
        const view_representation *text = &version->representations.items[i];
        if (strcmp(text->dialect, SQL_DIALECT) != 0 && strcmp(text->sql, NOT_FOR_SPARK) != 0)
            return false;
    }
    return true;
}

/* A catalog lets a view lose a dialect only by a property, which is set for the one commit that drops DuckDB's. */
static serac_status replace_view(sql_statement *statement, sql_place place, const view_metadata *old,
                                 view_definition *definition, serac_error *error)
{
    const char *key = DROP_DIALECT_PROPERTY;
    const char *given = properties_get(&definition->properties, key, properties_get(&old->properties, key, NULL));
    bool was_duckdb = is_only_duckdb(old->version);
    if (!statement->in.is_spark && !was_duckdb && !(given && text_is_word(slice_from_string(given), "true")))
        return fail(error, SERAC_INVALID, "the view would lose its %s dialect; set %s to true to allow that",
                    old->version->representations.items[old->version->representations.count - 1].dialect, key);
    bool drops_duckdb = statement->in.is_spark && was_duckdb && !given;
    if (drops_duckdb)
        TRY_ALLOC(properties_set(statement->arena, &definition->properties, key, "true"), error);
    metadata_changes changes = {0};
    TRY(changes_define_view(statement->arena, old, definition, &changes, error));
    TRY(catalog_commit_view(place.catalog, place.name, &changes, NULL, error));
    if (!drops_duckdb)
        return SERAC_OK;
    return error_prefix(
        error,
        update_view(statement, place, old, (metadata_update){UPDATE_REMOVE_PROPERTIES, .keys = {&key, 1}}, error),
        "the view was replaced, but still has the property %s", key);
}

static serac_status store_view(sql_statement *statement, const view_request *request, sql_place place,
                               const view_metadata *old, serac_error *error)
{
    if (old && !request->may_replace)
        return request->if_not_exists
                   ? SERAC_OK
                   : fail(error, SERAC_EXISTS, "view %s already exists", table_name_text(place.name).text);
    if (!old && request->must_replace)
        return sql_fail_missing(place, ENTRY_VIEW, error);
    view_definition definition = {0};
    const char *extension;
    TRY(define_view(statement, request, place, &definition, &extension, error));
    if (old) {
        TRY(replace_view(statement, place, old, &definition, error));
    } else {
        TRY(sql_prepare_namespace(statement, place, error));
        TRY(catalog_create_view(place.catalog, place.name, &definition, NULL, error));
    }
    sql_summarize(statement, "%s view %s%s%s", old ? "Replaced" : "Created", table_name_text(place.name).text,
                  extension ? "; Spark cannot read it, since it uses " : "", extension ? extension : "");
    return SERAC_OK;
}

static serac_status create_view(sql_statement *statement, const view_request *request, serac_error *error)
{
    if (request->is_temporary)
        return create_temporary(statement, request, error);
    sql_place place;
    const view_metadata *old;
    TRY(sql_resolve_place(statement, &statement->session->scope, &request->name, &place, error));
    TRY(sql_find_view(statement, place, &old, error));
    return store_view(statement, request, place, old, error);
}

serac_status sql_create_view(sql_statement *statement, serac_error *error)
{
    sql_parser *in = &statement->in;
    view_request request = {.may_replace = sql_token_is(statement->first + 1, "OR"),
                            .is_temporary = sql_token_is_any(in->at - 2, "TEMP TEMPORARY")};
    request.is_global = request.is_temporary && sql_token_is(in->at - 3, "GLOBAL");
    request.if_not_exists = !request.may_replace && sql_accept(in, "IF NOT EXISTS");
    TRY(sql_parse_name(in, &request.name, error));
    if (sql_accept(in, "("))
        TRY(parse_columns(in, &request, error));
    while (!sql_accept(in, "AS")) {
        if (sql_accept(in, "COMMENT"))
            TRY(sql_parse_property(in, "comment", &request.settings, error));
        else if (sql_accept(in, "WITH SCHEMA COMPENSATION"))
            continue;
        else if (sql_accept(in, "TBLPROPERTIES"))
            TRY(sql_parse_properties(in, &request.settings, error));
        else
            return sql_fail_expected(in, "AS, COMMENT or TBLPROPERTIES", error);
    }
    TRY(parse_query(in, &request, error));
    return create_view(statement, &request, error);
}

/* CACHE TABLE changes no result, so it does nothing but make the view that its query defines. */
serac_status sql_cache_table(sql_statement *statement, serac_error *error)
{
    sql_parser *in = &statement->in;
    view_request request = {.is_temporary = true};
    bool if_exists = sql_accept(in, "IF EXISTS");
    TRY(sql_parse_name(in, &request.name, error));
    if (sql_accept(in, "OPTIONS"))
        TRY(sql_parse_properties(in, &request.settings, error));
    if (sql_token_is(statement->first, "CACHE") && (sql_accept(in, "AS") || sql_sees_query(in))) {
        TRY(parse_query(in, &request, error));
        return create_temporary(statement, &request, error);
    }
    sql_entry entry;
    TRY(sql_expect_end(in, error));
    if (if_exists || sql_find_temporary(statement->session, &request.name))
        return SERAC_OK;
    return sql_open_entry(statement, &request.name, &entry, error);
}

serac_status sql_clear_cache(sql_statement *statement, serac_error *error)
{
    return sql_expect_end(&statement->in, error);
}

static serac_status change_properties(sql_statement *statement, const sql_name *name, metadata_update update,
                                      serac_error *error)
{
    sql_place place;
    const view_metadata *view;
    TRY(sql_expect_end(&statement->in, error));
    TRY(sql_resolve_place(statement, &statement->session->scope, name, &place, error));
    TRY(sql_find_view(statement, place, &view, error));
    if (!view)
        return sql_fail_missing(place, ENTRY_VIEW, error);
    TRY(update_view(statement, place, view, update, error));
    sql_summarize(statement, "Altered view %s", table_name_text(place.name).text);
    return SERAC_OK;
}

serac_status sql_alter_view(sql_statement *statement, serac_error *error)
{
    sql_parser *in = &statement->in;
    view_request request = {.may_replace = true, .must_replace = true};
    TRY(sql_parse_name(in, &request.name, error));
    if (sql_accept(in, "AS")) {
        request.is_temporary = sql_find_temporary(statement->session, &request.name) != NULL;
        TRY(parse_query(in, &request, error));
        return create_view(statement, &request, error);
    }
    if (sql_find_temporary(statement->session, &request.name))
        return sql_fail_expected(in, "AS, since the view is temporary", error);
    if (sql_accept(in, "RENAME TO"))
        return sql_rename(statement, &request.name, ENTRY_VIEW, error);
    string_list keys = {0};
    if (sql_accept(in, "UNSET TBLPROPERTIES")) {
        TRY(sql_parse_keys(in, &keys, error));
        return change_properties(statement, &request.name, (metadata_update){UPDATE_REMOVE_PROPERTIES, .keys = keys},
                                 error);
    }
    if (!sql_accept(in, "SET TBLPROPERTIES"))
        return sql_fail_expected(in, "AS, RENAME TO, SET TBLPROPERTIES or UNSET TBLPROPERTIES", error);
    TRY(sql_parse_properties(in, &request.settings, error));
    return change_properties(statement, &request.name,
                             (metadata_update){UPDATE_SET_PROPERTIES, .properties = request.settings}, error);
}

serac_status sql_drop_view(sql_statement *statement, serac_error *error)
{
    bool if_exists = sql_accept(&statement->in, "IF EXISTS");
    sql_name name;
    TRY(sql_parse_name(&statement->in, &name, error));
    TRY(sql_expect_end(&statement->in, error));
    temporary_view *temporary = sql_find_temporary(statement->session, &name);
    if (temporary) {
        sql_session_drop_view(statement->session, temporary);
        return SERAC_OK;
    }
    sql_place place;
    bool exists;
    TRY(sql_refuse_in_transaction(statement, "DROP VIEW", error));
    TRY(sql_resolve_place(statement, &statement->session->scope, &name, &place, error));
    TRY(catalog_exists(place.catalog, ENTRY_VIEW, place.name, &exists, error));
    if (!exists)
        return if_exists ? SERAC_OK : sql_fail_missing(place, ENTRY_VIEW, error);
    TRY(catalog_drop(place.catalog, ENTRY_VIEW, place.name, error));
    sql_summarize(statement, "Dropped view %s", table_name_text(place.name).text);
    return SERAC_OK;
}
