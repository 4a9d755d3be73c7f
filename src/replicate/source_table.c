#include "replicate/source_table.h"

#include "base/memory.h"
#include "base/text.h"
#include "replicate/values.h"

#define MOST_DIMENSIONS 6

/* One JSON object for each table. `parts` is the table with its partitions, and `steps` takes a column's type through
 * domains and arrays. "membership" changes whenever the table is added to the publication, "storage" whenever it is
 * rewritten or truncated, and a column's "version" whenever it is altered. */
#define DESCRIBE_TABLES                                                                                                \
    "SELECT (WITH RECURSIVE parts AS (SELECT c.oid, c.relkind, c.relfilenode, c.relreplident, c.relpersistence "       \
    "  UNION ALL SELECT p.oid, p.relkind, p.relfilenode, p.relreplident, p.relpersistence FROM parts "                 \
    "  JOIN pg_inherits ON inhparent = parts.oid JOIN pg_class p ON p.oid = inhrelid WHERE parts.relkind = 'p'), "     \
    "leaves AS (SELECT * FROM parts WHERE relkind <> 'p') "                                                            \
    "SELECT json_build_object('oid', c.oid::int8, 'schema', nspname, 'name', c.relname, "                              \
    "'partitioned', c.relkind = 'p', 'membership', r.oid::int8, 'column-count', c.relnatts, "                          \
    "'full', c.relreplident = 'f', 'key', k.numbers, "                                                                 \
    "'owned', pg_has_role(c.relowner, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'), "                             \
    "'logged', NOT EXISTS (SELECT FROM leaves WHERE relkind <> 'r' OR relpersistence <> 'p'), "                        \
    "'uniform', c.relkind = 'r' OR NOT EXISTS (SELECT FROM leaves "                                                    \
    "  WHERE relreplident <> 'f' AND (relreplident <> 'd' OR c.relreplident <> 'd')), "                                \
    "'storage', (SELECT json_object_agg(oid, relfilenode::int8 ORDER BY oid) FROM leaves), "                           \
    "'empty', (SELECT json_object_agg(oid, pg_relation_size(oid) = 0) FROM leaves "                                    \
    "  WHERE c.relkind = 'p' AND r.oid IS NOT NULL), "                                                                 \
    "'columns', (SELECT json_agg(json_build_object('number', attnum, 'name', attname, 'type', atttypid::int8, "        \
    "  'modifier', atttypmod, 'base', b.id::int8, 'base-modifier', b.modifier, 'dimensions', b.dimensions, "           \
    "  'version', a.xmin::text, "                                                                                      \
    "  'labels', (SELECT json_object_agg(oid, enumlabel ORDER BY oid) FROM pg_enum WHERE enumtypid = b.id), "          \
    "  'filled', EXISTS (SELECT FROM leaves JOIN pg_attribute l ON l.attrelid = leaves.oid "                           \
    "    WHERE l.attname = a.attname AND l.atthasmissing)) ORDER BY attnum) "                                          \
    "  FROM pg_attribute a, LATERAL (WITH RECURSIVE steps (depth, id, modifier, declared, dimensions) AS ("            \
    "    SELECT 0, atttypid, atttypmod, attndims::int, 0 UNION ALL "                                                   \
    "    SELECT depth + 1, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, "                                  \
    "      CASE typtype WHEN 'd' THEN typtypmod ELSE modifier END, CASE typtype WHEN 'd' THEN typndims ELSE 0 END, "   \
    "      CASE typtype WHEN 'd' THEN dimensions ELSE greatest(declared, 1) END FROM steps JOIN pg_type t "            \
    "    ON t.oid = id WHERE typtype = 'd' OR (typinput = 'array_in'::regproc AND typdelim = ',' AND dimensions = "    \
    "0)) "                                                                                                             \
    "    SELECT * FROM steps ORDER BY depth DESC LIMIT 1) b "                                                          \
    "  WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''))) "                           \
    "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "                                                     \
    "LEFT JOIN pg_publication_rel r ON prrelid = c.oid AND prpubid = (SELECT oid FROM pg_publication "                 \
    "  WHERE pubname = '%s') "                                                                                         \
    "LEFT JOIN LATERAL (SELECT (indkey::int2[])[0:indnkeyatts - 1] AS numbers FROM pg_index WHERE indrelid = c.oid "   \
    "  AND indimmediate AND indisvalid AND CASE c.relreplident WHEN 'i' THEN indisreplident WHEN 'n' THEN false "      \
    "  ELSE indisprimary END) k ON true "                                                                              \
    "WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND nspname !~ '^(pg_|information_schema$)' AND %s "       \
    "AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e') " \
    "ORDER BY nspname, c.relname"

static int64_t number_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static bool flag_of(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static const char *quote(arena *arena, const char *name)
{
    buffer text = {0};
    text_append_quoted(&text, slice_from_string(name), '"');
    return buffer_finish(&text, arena);
}

static serac_status read_column(source_table *table, const json_t *json, serac_error *error)
{
    arena *arena = &table->arena;
    source_column column = {.name = text_of(json, "name"),
                            .number = number_of(json, "number"),
                            .declared = number_of(json, "type"),
                            .modifier = number_of(json, "modifier"),
                            .base = number_of(json, "base"),
                            .json = json};
    column.quoted = quote(arena, column.name);
    column.type = source_type_of(arena, column.base, number_of(json, "base-modifier"),
                                 MIN(number_of(json, "dimensions"), MOST_DIMENSIONS));
    TRY_ALLOC(column.quoted && column.type && list_push(arena, &table->columns, column), error);
    return SERAC_OK;
}

/* An upsert cannot match rows by a fraction, a list, or a column that the log lacks. */
static void choose_key(source_table *table)
{
    const json_t *numbers = json_object_get(table->json, "key");
    table->has_key = json_array_size(numbers) > 0;
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        const source_column *column = source_table_column(table, json_integer_value(json_array_get(numbers, i)));
        table->has_key &= column && !type_is_real(column->type) && !type_is_nested(column->type);
    }
    for (size_t i = 0; table->has_key && i < json_array_size(numbers); i++) {
        const source_column *column = source_table_column(table, json_integer_value(json_array_get(numbers, i)));
        table->columns.items[column - table->columns.items].is_key = true;
    }
    table->has_identity =
        (json_array_size(numbers) > 0 || flag_of(table->json, "full")) && flag_of(table->json, "uniform");
}

static const char *problem_of(const source_table *table)
{
    if (!flag_of(table->json, "logged"))
        return "is unlogged or has a foreign partition, so its changes are not in the log";
    if (!flag_of(table->json, "uniform"))
        return "has a partition with another replica identity: give them all DEFAULT, or all FULL";
    if (!table->has_identity)
        return "has no replica identity, so publishing it would make its UPDATEs fail: give it a primary key, or set "
               "its REPLICA IDENTITY to FULL";
    if (!table->has_key && !flag_of(table->json, "full"))
        return "has a floating-point, array or generated column in its key: set its REPLICA IDENTITY to FULL";
    if (!flag_of(table->json, "owned"))
        return "can only be published by a role that owns it and may read it: grant its owner's role to this one";
    return table->columns.count == 0 ? "has no columns" : NULL;
}

static serac_status read_table(source_table *table, const char *text, serac_error *error)
{
    arena *arena = &table->arena;
    TRY(json_parse(slice_from_string(text), &table->json, error));
    table->empty_partitions = json_incref(json_object_get(table->json, "empty"));
    json_object_del(table->json, "empty");
    table->oid = number_of(table->json, "oid");
    table->schema = text_of(table->json, "schema");
    table->name = text_of(table->json, "name");
    table->is_partitioned = flag_of(table->json, "partitioned");
    table->is_published = number_of(table->json, "membership") != 0;
    const char *schema = quote(arena, table->schema);
    const char *name = quote(arena, table->name);
    TRY_ALLOC(schema && name, error);
    table->label = arena_printf(arena, "%s.%s", table->schema, table->name);
    table->quoted = arena_printf(arena, "%s%s.%s", table->is_partitioned ? "" : "ONLY ", schema, name);
    TRY_ALLOC(table->label && table->quoted, error);
    const json_t *columns = json_object_get(table->json, "columns");
    for (size_t i = 0; i < json_array_size(columns); i++)
        TRY(read_column(table, json_array_get(columns, i), error));
    choose_key(table);
    table->problem = problem_of(table);
    return SERAC_OK;
}

serac_status source_table_parse(const char *text, source_table **table, serac_error *error)
{
    source_table *made;
    TRY_ALLOC(made = memory_new(source_table, 1), error);
    made->references = 1;
    serac_status status = read_table(made, text, error);
    if (status == SERAC_OK)
        *table = made;
    else
        source_table_release(made);
    return status;
}

source_table *source_table_retain(source_table *table)
{
    table->references++;
    return table;
}

void source_table_release(source_table *table)
{
    if (!table || --table->references > 0)
        return;
    json_decref(table->json);
    json_decref(table->empty_partitions);
    arena_free(&table->arena);
    memory_free(table);
}

serac_status source_tables_describe(source_connection *connection, const char *publication, bool published_only,
                                    source_tables *tables, serac_error *error)
{
    source_tables_free(tables);
    TRY(source_run(connection, error, DESCRIBE_TABLES, publication, published_only ? "r.oid IS NOT NULL" : "true"));
    TRY_ALLOC(list_reserve(NULL, tables, connection->cells.count), error);
    for (; tables->count < connection->cells.count; tables->count++)
        TRY(source_table_parse(connection->cells.items[tables->count], &tables->items[tables->count], error));
    return SERAC_OK;
}

void source_tables_free(source_tables *tables)
{
    for (size_t i = 0; i < tables->count; i++)
        source_table_release(tables->items[i]);
    memory_free(tables->items);
    *tables = (source_tables){0};
}

source_table *source_tables_find(const source_tables *tables, int64_t oid)
{
    for (size_t i = 0; i < tables->count; i++) {
        if (tables->items[i]->oid == oid)
            return tables->items[i];
    }
    return NULL;
}

const source_column *source_table_column(const source_table *table, int64_t number)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        if (table->columns.items[i].number == number)
            return &table->columns.items[i];
    }
    return NULL;
}

/* ---- Changes. */

static bool member_differs(const json_t *was, const json_t *now, const char *key)
{
    return !json_equal(json_object_get(was, key), json_object_get(now, key));
}

/* Whether an object lost or changed any of its members. */
static bool loses_members(const json_t *was, const json_t *now, const char *key)
{
    const char *name;
    json_t *member;
    json_object_foreach(json_object_get(was, key), name, member)
    {
        if (!json_equal(member, json_object_get(json_object_get(now, key), name)))
            return true;
    }
    return false;
}

bool source_table_is_rewritten(const source_table *was, const source_table *now)
{
    return loses_members(was->json, now->json, "storage");
}

/* The log has nothing of a partition that is attached, detached, dropped or truncated. */
static bool partitions_change_rows(const source_table *was, const source_table *now)
{
    const char *oid;
    json_t *file;
    json_object_foreach(json_object_get(now->json, "storage"), oid, file)
    {
        if (!json_object_get(json_object_get(was->json, "storage"), oid) && !flag_of(now->empty_partitions, oid))
            return true;
    }
    return source_table_is_rewritten(was, now);
}

static bool is_plain_text(const source_column *column)
{
    return column->base == OID_TEXT || column->base == OID_VARCHAR;
}

/* `was` is NULL for a new column. A rewrite computes a column's values with an expression that is recorded nowhere. */
static bool column_changes_rows(const source_column *was, const source_column *now, bool is_rewritten)
{
    if (!was)
        return is_rewritten || now->is_key || flag_of(now->json, "filled");
    return (is_rewritten && member_differs(was->json, now->json, "version")) || was->is_key != now->is_key ||
           (was->base != now->base && !(is_plain_text(was) && is_plain_text(now))) ||
           member_differs(was->json, now->json, "dimensions") || loses_members(was->json, now->json, "labels");
}

source_change source_table_compare(const source_table *was, const source_table *now)
{
    if (member_differs(was->json, now->json, "membership") || member_differs(was->json, now->json, "key") ||
        was->oid != now->oid || (now->is_partitioned && partitions_change_rows(was, now)))
        return SOURCE_NEW_ROWS;
    if (json_equal(was->json, now->json))
        return SOURCE_UNCHANGED;
    bool is_rewritten = source_table_is_rewritten(was, now);
    bool is_altered = false;
    size_t added = 0;
    for (size_t i = 0; i < now->columns.count; i++) {
        const source_column *column = &now->columns.items[i];
        const source_column *old = source_table_column(was, column->number);
        if (column_changes_rows(old, column, is_rewritten))
            return SOURCE_NEW_ROWS;
        added += !old;
        is_altered |= !old || strcmp(old->name, column->name) != 0 || old->declared != column->declared ||
                      old->modifier != column->modifier;
    }
    /* The log knows columns by their places. Those are certain only if columns were just added, or just dropped. */
    size_t dropped = was->columns.count + added - now->columns.count;
    int64_t ever_added = number_of(now->json, "column-count") - number_of(was->json, "column-count");
    if (ever_added != (int64_t)added || (added > 0 && dropped > 0))
        return SOURCE_NEW_ROWS;
    return is_altered || dropped > 0 ? SOURCE_NEW_COLUMNS : SOURCE_SAME_COLUMNS;
}
