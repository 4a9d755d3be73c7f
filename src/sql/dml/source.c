/* The source of a MERGE. It is evaluated once, into a table of DuckDB's, so that the keys which prune the target are
 * the keys that are joined, even when the source is a pipe or calls random(). */
#include "base/random.h"
#include "base/text.h"
#include "sql/dml/row_statement.h"
#include "table/write/key_filter.h"

static serac_status run_and_visit(sql_query *query, batch_visitor *visit, void *argument, serac_error *error)
{
    batch_stream *rows;
    TRY(sql_query_run(query, &rows, error));
    return stream_consume(rows, visit, argument, error);
}

serac_status merge_stage_source(row_statement *change, serac_error *error)
{
    char uuid[UUID_TEXT_SIZE];
    const char *name;
    sql_query *query;
    TRY(random_uuid(uuid, error));
    TRY_ALLOC(name = arena_printf(change->arena, "\"source-%s\"", uuid), error);
    TRY(sql_query_new(change->statement, &query, error));
    buffer_printf(&query->text, "CREATE TABLE %s AS SELECT *, true AS " SOURCE_MARKER " FROM ", name);
    TRY(sql_query_append_from(query, change->source, error));
    TRY(run_and_visit(query, NULL, NULL, error));
    change->staged_source = name;

    TRY(sql_query_new(change->statement, &query, error));
    buffer_printf(&query->text, "SELECT * EXCLUDE (" SOURCE_MARKER ") FROM %s", name);
    return sql_query_describe(query, &change->source_type, error);
}

void merge_drop_source(row_statement *change)
{
    sql_query *query;
    if (!change->staged_source || sql_query_new(change->statement, &query, NULL) != SERAC_OK)
        return;
    buffer_printf(&query->text, "DROP TABLE %s", change->staged_source);
    run_and_visit(query, NULL, NULL, NULL);
    change->staged_source = NULL;
}

/* ---- The join's keys. */

/* Passes "alias.column" of either side, or a bare name that one side alone has. */
static bool accept_column(const row_statement *change, sql_parser *in, join_key *key)
{
    const char *qualifier = NULL;
    if (sql_token_is_name(in->at) && sql_token_is(in->at + 1, ".")) {
        qualifier = in->at->text;
        in->at += 2;
    }
    if (!sql_token_is_name(in->at))
        return false;
    const data_type *target = change->target.table->metadata->schema->type;
    ptrdiff_t in_target = type_find_name(target, in->at->text);
    ptrdiff_t in_source = type_find_name(change->source_type, in->at->text);
    in->at++;
    if (qualifier && !text_is_word(slice_from_string(qualifier), change->alias))
        in_target = -1;
    if (qualifier && !text_is_word(slice_from_string(qualifier), change->source_alias))
        in_source = -1;
    if (in_target >= 0)
        key->in_target = &target->fields[in_target];
    if (in_source >= 0)
        key->in_source = &change->source_type->fields[in_source];
    return (in_target >= 0) != (in_source >= 0);
}

static bool read_equality(const row_statement *change, sql_span span, join_key *key)
{
    sql_parser in = {change->arena, span.script, span.first};
    if (!accept_column(change, &in, key))
        return false;
    key->null_matches_null = sql_accept(&in, "< = >") || sql_accept(&in, "IS NOT DISTINCT FROM");
    if (!key->null_matches_null && !sql_accept(&in, "= =") && !sql_accept(&in, "="))
        return false;
    return accept_column(change, &in, key) && in.at == span.end && key->in_target && key->in_source;
}

static serac_status find_keys(row_statement *change, sql_span condition, size_t depth, serac_error *error);

static serac_status find_key(row_statement *change, sql_span conjunct, size_t depth, serac_error *error)
{
    join_key key = {0};
    if (read_equality(change, conjunct, &key)) {
        TRY_ALLOC(list_push(change->arena, &change->keys, key), error);
        return SERAC_OK;
    }
    sql_parser in = {change->arena, conjunct.script, conjunct.first};
    sql_span inner;
    if (depth < 8 && sql_accept(&in, "(") && !sql_token_is_any(in.at, "SELECT WITH FROM") &&
        sql_parse_span(&in, "", "", &inner, NULL) == SERAC_OK && in.at + 1 == conjunct.end)
        return find_keys(change, inner, depth + 1, error);
    return SERAC_OK;
}

/* Looks at each part of a condition that is an AND of parts. */
static serac_status find_keys(row_statement *change, sql_span condition, size_t depth, serac_error *error)
{
    size_t earlier = change->keys.count;
    sql_parser in = {change->arena, condition.script, condition.first};
    bool is_upper_limit = false;
    while (in.at < condition.end) {
        sql_span part;
        TRY(sql_parse_span(&in, "AND OR BETWEEN WHEN", "a condition", &part, error));
        if (sql_sees(&in, "OR")) {
            change->keys.count = earlier;
            return SERAC_OK;
        }
        bool has_range = sql_accept(&in, "BETWEEN");
        if (has_range)
            TRY(sql_parse_span(&in, "AND", "a value", &part, error));
        else if (!is_upper_limit)
            TRY(find_key(change, part, depth, error));
        is_upper_limit = has_range;
        if (!sql_accept(&in, "AND"))
            break;
    }
    return SERAC_OK;
}

static bool is_exact_number(type_kind kind)
{
    return kind == TYPE_INT || kind == TYPE_LONG || kind == TYPE_DECIMAL;
}

/* Only where DuckDB's equality is certainly a filter's: no cast that rounds, no time zone, no collation of types. */
static bool can_prune(const join_key *key)
{
    type_kind target = key->in_target->type->kind;
    type_kind source = key->in_source->type->kind;
    if (is_exact_number(target))
        return is_exact_number(source);
    return target == source && target >= TYPE_DATE && target < TYPE_GEOMETRY;
}

static serac_status gather_keys(void *keys, vector *batch, serac_error *error)
{
    TRY_ALLOC(key_filter_add(keys, batch->children[0]), error);
    return SERAC_OK;
}

serac_status merge_prune_target(row_statement *change, const expression **filter, serac_error *error)
{
    *filter = expression_constant(true);
    TRY(find_keys(change, change->condition, 0, error));
    if (has_clause(change, WHEN_NOT_MATCHED_BY_SOURCE))
        return SERAC_OK;
    for (size_t i = 0; i < change->keys.count; i++) {
        const join_key *key = &change->keys.items[i];
        if (!can_prune(key))
            continue;
        sql_query *query;
        TRY(sql_query_new(change->statement, &query, error));
        buffer_append_string(&query->text, "SELECT ");
        sql_append_identifier(&query->text, key->in_source->name, '"');
        buffer_printf(&query->text, " FROM %s ORDER BY 1",
                      change->staged_source); /* quicker there than in the filter */
        key_filter values = {change->arena, key->in_target->id, key->in_source->type};
        TRY(run_and_visit(query, gather_keys, &values, error));
        TRY_ALLOC(*filter = expression_and(change->arena, *filter, key_filter_finish(&values, key->null_matches_null)),
                  error);
    }
    return SERAC_OK;
}
