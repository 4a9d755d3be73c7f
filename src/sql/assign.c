/* Casts a query's columns to those of a table, as INSERT does. DuckDB does the casting, with TRY, and a last column
 * says which value did not fit, so that the error can name its row. */
#include "sql/assign.h"

#include "base/text.h"
#include "sql/duckdb/run.h"
#include "sql/types.h"

/* A value goes through `digits` to `wire`, which both have the source's field names, and is then called `named`. */
typedef struct assignment {
    const data_type *digits; /* a decimal becomes a float by way of its text, so that it is rounded once */
    const data_type *wire;
    const data_type *named;
    bool casts;
    bool uses_digits;
} assignment;

typedef struct assigned_rows {
    batch_stream base;
    batch_stream *source;
    const data_type *target;
    bool names_places;
    uint64_t row_count;
} assigned_rows;

static serac_status plan_assignment(arena *arena, const data_type *from, const data_type *to, assignment *plan,
                                    serac_error *error);

/* A struct's fields go by name if each has a namesake, and else by position, as in Spark. */
static serac_status plan_fields(arena *arena, const data_type *from, const data_type *to, assignment *plan,
                                serac_error *error)
{
    size_t count = from->field_count;
    bool by_name = to->kind == TYPE_STRUCT;
    for (size_t i = 0; i < count; i++)
        by_name = by_name && type_find_name(to, from->fields[i].name) >= 0;
    if (!by_name && count != to->field_count)
        return fail(error, SERAC_INVALID, "the fields of %s are not those of %s", type_text(from).text,
                    type_text(to).text);
    field *fields;
    TRY_ALLOC(fields = arena_new(arena, field, 3 * count), error);
    for (size_t i = 0; i < count; i++) {
        const field *target = &to->fields[by_name ? (size_t)type_find_name(to, from->fields[i].name) : i];
        assignment member;
        TRY(plan_assignment(arena, from->fields[i].type, target->type, &member, error));
        if (member.wire->kind == TYPE_VARIANT && member.casts)
            return fail(error, SERAC_UNSUPPORTED, "SQL cannot make the variant %s, since it is nested", target->name);
        fields[i] = fields[count + i] = fields[2 * count + i] = from->fields[i];
        fields[i].type = member.digits;
        fields[count + i].type = member.wire;
        fields[2 * count + i].type = member.named;
        fields[2 * count + i].name = target->name;
        plan->casts |= member.casts;
        plan->uses_digits |= member.uses_digits;
    }
    plan->digits = type_nested(arena, to->kind, fields, count);
    plan->wire = type_nested(arena, to->kind, fields + count, count);
    plan->named = type_nested(arena, to->kind, fields + 2 * count, count);
    TRY_ALLOC(plan->digits && plan->wire && plan->named, error);
    return SERAC_OK;
}

static bool is_encoded_variant(const data_type *type)
{
    return type->kind == TYPE_STRUCT && type->field_count == 2 && strcmp(type->fields[0].name, "metadata") == 0 &&
           strcmp(type->fields[1].name, "value") == 0 && type->fields[0].type->kind == TYPE_BINARY &&
           type->fields[1].type->kind == TYPE_BINARY;
}

static serac_status plan_assignment(arena *arena, const data_type *from, const data_type *to, assignment *plan,
                                    serac_error *error)
{
    *plan = (assignment){to, to, to};
    if (from->kind == TYPE_UNKNOWN)
        return SERAC_OK;
    if (type_is_nested(from) && from->kind == to->kind)
        return plan_fields(arena, from, to, plan, error);
    if (to->kind == TYPE_VARIANT) {
        plan->casts = !is_encoded_variant(from);
        return SERAC_OK;
    }
    if (from->kind != TYPE_VARIANT && (type_is_nested(from) || type_is_nested(to) || to->kind == TYPE_UNKNOWN))
        return fail(error, SERAC_INVALID, "a %s cannot be stored in a %s", type_text(from).text, type_text(to).text);
    /* The writer checks the length. */
    if (to->kind == TYPE_FIXED)
        plan->digits = plan->wire = plan->named = type_of(TYPE_BINARY);
    plan->casts = !type_equal(from, plan->wire);
    plan->uses_digits = from->kind == TYPE_DECIMAL && type_is_real(to);
    if (plan->uses_digits)
        plan->digits = type_of(TYPE_STRING);
    return SERAC_OK;
}

static void append_cast(buffer *out, size_t column, const assignment *plan)
{
    if (plan->wire->kind == TYPE_VARIANT) {
        buffer_printf(out, "CASE WHEN c%zu IS NOT NULL THEN variant_to_parquet_variant(c%zu::VARIANT) END", column,
                      column);
        return;
    }
    /* TRY_CAST would put nulls inside a nested value. */
    bool is_nested = type_is_nested(plan->wire);
    buffer_append_string(out, is_nested ? "TRY(CAST(" : "TRY_CAST(");
    buffer_printf(out, plan->uses_digits ? "CAST(c%zu AS " : "c%zu", column);
    if (plan->uses_digits) {
        sql_append_duckdb_type(out, plan->digits);
        buffer_append_byte(out, ')');
    }
    buffer_append_string(out, " AS ");
    sql_append_duckdb_type(out, plan->wire);
    buffer_append_string(out, is_nested ? "))" : ")");
}

/* SELECT f0, c1, MISFIT FROM (SELECT *, CAST(c0) AS f0 FROM (QUERY) AS source(c0, c1)) */
static serac_status run_with_casts(sql_query *query, const assignment *plans, const data_type *wire,
                                   batch_stream **rows, serac_error *error)
{
    size_t count = wire->field_count - 1;
    buffer prefix = {0};
    buffer suffix = {0};
    buffer_append_string(&prefix, "SELECT ");
    buffer_append_string(&suffix, ") AS source(");
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&prefix, "%c%zu, ", plans[i].casts ? 'f' : 'c', i);
        buffer_printf(&suffix, "c%zu%s", i, i + 1 < count ? ", " : "))");
    }
    buffer_append_string(&prefix, "CASE");
    for (size_t i = 0; i < count; i++) {
        if (plans[i].casts)
            buffer_printf(&prefix, " WHEN f%zu IS NULL AND c%zu IS NOT NULL THEN '%zu:' || left(c%zu::VARCHAR, 100)", i,
                          i, i, i);
    }
    buffer_append_string(&prefix, " END FROM (SELECT *");
    for (size_t i = 0; i < count; i++) {
        if (!plans[i].casts)
            continue;
        buffer_append_string(&prefix, ", ");
        append_cast(&prefix, i, &plans[i]);
        buffer_printf(&prefix, " AS f%zu", i);
    }
    buffer_append_string(&prefix, " FROM (");
    const char *before = buffer_finish(&prefix, query->statement->arena);
    const char *after = buffer_finish(&suffix, query->statement->arena);
    TRY_ALLOC(before && after, error);
    return duckdb_run(query, before, after, wire, rows, error);
}

static serac_status fail_misfit(const assigned_rows *rows, const vector *misfits, serac_error *error)
{
    size_t row = 0;
    while (vector_is_null(misfits, row))
        row++;
    slice text = vector_bytes(misfits, row);
    size_t digits = (size_t)((const uint8_t *)memchr(text.data, ':', text.size) - text.data);
    int64_t column = 0;
    text_to_integer(slice_of(text.data, digits), &column);
    const field *target = &rows->target->fields[column];
    error_set(error, SERAC_INVALID, "'%.*s' does not fit the type %s", (int)(text.size - digits - 1),
              (const char *)text.data + digits + 1, type_text(target->type).text);
    if (!rows->names_places)
        return SERAC_INVALID;
    return error_prefix(error, SERAC_INVALID, "row %" PRIu64 ", column %s", rows->row_count + row + 1, target->name);
}

static serac_status next_assigned(batch_stream *stream, vector **batch, serac_error *error)
{
    assigned_rows *rows = (assigned_rows *)stream;
    vector *wire;
    TRY(stream_next(rows->source, &wire, error));
    if (!wire)
        return SERAC_OK;
    size_t count = stream->type->field_count;
    if (wire->child_count > count) {
        vector *misfits = wire->children[--wire->child_count];
        serac_status status = misfits->null_count < wire->length ? fail_misfit(rows, misfits, error) : SERAC_OK;
        vector_release(misfits);
        if (status != SERAC_OK) {
            vector_release(wire);
            return status;
        }
    }
    rows->row_count += wire->length;
    *batch = wire;
    return SERAC_OK;
}

static void close_assigned(batch_stream *stream)
{
    stream_close(((assigned_rows *)stream)->source);
}

serac_status sql_assign(sql_query *query, const data_type *target, bool names_places, batch_stream **rows,
                        serac_error *error)
{
    arena *arena = query->statement->arena;
    const data_type *from;
    TRY(sql_query_describe(query, &from, error));
    size_t count = target->field_count;
    if (from->field_count != count)
        return fail(error, SERAC_INVALID, "the query gives %zu column%s for %zu", from->field_count,
                    sql_plural((int64_t)from->field_count), count);

    assigned_rows *assigned = arena_new(arena, assigned_rows, 1);
    assignment *plans = arena_new(arena, assignment, count);
    field *wire = arena_new(arena, field, count + 1);
    field *named = arena_new(arena, field, count);
    TRY_ALLOC(assigned && plans && wire && named, error);
    bool casts = false;
    for (size_t i = 0; i < count; i++) {
        serac_status status = plan_assignment(arena, from->fields[i].type, target->fields[i].type, &plans[i], error);
        TRY(names_places ? error_prefix(error, status, "column %s", target->fields[i].name) : status);
        wire[i] = (field){FIELD_NO_ID, target->fields[i].name, plans[i].wire};
        named[i] = (field){FIELD_NO_ID, target->fields[i].name, plans[i].named};
        casts |= plans[i].casts;
    }
    wire[count] = (field){FIELD_NO_ID, "misfit", type_of(TYPE_STRING)};
    const data_type *wire_type = type_nested(arena, TYPE_STRUCT, wire, count + casts);
    *assigned = (assigned_rows){{type_nested(arena, TYPE_STRUCT, named, count), next_assigned, close_assigned},
                                .target = target,
                                .names_places = names_places};
    TRY_ALLOC(wire_type && assigned->base.type, error);
    TRY(casts ? run_with_casts(query, plans, wire_type, &assigned->source, error)
              : duckdb_run(query, "", "", wire_type, &assigned->source, error));
    *rows = &assigned->base;
    return SERAC_OK;
}

serac_status sql_query_run_as(sql_query *query, const data_type *target, batch_stream **rows, serac_error *error)
{
    return sql_assign(query, target, true, rows, error);
}
