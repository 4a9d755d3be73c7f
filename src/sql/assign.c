/* Casts a query's columns to those of a table, as INSERT does. DuckDB does the casting, with TRY, and a last column
 * says which value did not fit, so that the error can name its row. */
#include "sql/assign.h"

#include "base/text.h"
#include "sql/duckdb/run.h"
#include "sql/lower/lower.h"
#include "sql/types.h"

/* A value goes through `digits` to `wire`, which both have the source's field names, and is then called `named`. */
typedef struct assignment {
    const data_type *digits; /* a decimal becomes a float by way of its text, so that it is rounded once */
    const data_type *wire;
    const data_type *named;
    bool casts;
    bool uses_digits;
    bool is_checked;      /* the cast gives null for a value that does not fit */
    const sql_expr *cast; /* in Spark's dialect */
} assignment;

typedef struct planner {
    arena *arena;
    const sql_assignment *how;
} planner;

typedef struct assigned_rows {
    batch_stream base;
    batch_stream *source;
    const data_type *target;
    bool names_places;
    uint64_t row_count;
} assigned_rows;

static serac_status plan_assignment(const planner *in, const data_type *from, const data_type *to, assignment *plan,
                                    serac_error *error);

/* A struct's fields go by name if each has a namesake, and else by position. */
static serac_status plan_fields(const planner *in, const data_type *from, const data_type *to, assignment *plan,
                                serac_error *error)
{
    arena *arena = in->arena;
    size_t count = from->field_count;
    bool by_name = to->kind == TYPE_STRUCT && !(in->how->lowered && in->how->by_position);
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
        TRY(plan_assignment(in, from->fields[i].type, target->type, &member, error));
        if (member.wire->kind == TYPE_VARIANT && member.casts && !in->how->lowered)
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

static serac_status plan_assignment(const planner *in, const data_type *from, const data_type *to, assignment *plan,
                                    serac_error *error)
{
    *plan = (assignment){to, to, to};
    if (from->kind == TYPE_UNKNOWN)
        return SERAC_OK;
    if (type_is_nested(from) && from->kind == to->kind)
        return plan_fields(in, from, to, plan, error);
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

static bool always_fits(const data_type *from, const data_type *to)
{
    if (from->kind == TYPE_UNKNOWN || to->kind == TYPE_STRING || to->kind == TYPE_DOUBLE)
        return from->kind != TYPE_STRING;
    return (from->kind == TYPE_INT && to->kind <= TYPE_LONG) || (type_is_dated(from) && to->kind == TYPE_DATE);
}

/* What Spark's own rules allow is decided first. A variant takes any value, as it does in DuckDB's dialect. */
static serac_status plan_spark_cast(sql_query *query, size_t position, const data_type *from, assignment *plan,
                                    serac_error *error)
{
    sql_analyzer *analyzer;
    const sql_expr *column;
    TRY(sql_analyzer_new(query, &analyzer, error));
    sql_builder in = sql_builder_at(analyzer, query->statement->first->start);
    TRY(sql_new_column(analyzer, NULL, from, &column, error));
    TRY_ALLOC(column->column->duckdb = arena_printf(in.arena, "v%zu", position), error);
    bool has_variant = from->kind == TYPE_VARIANT || plan->wire->kind == TYPE_VARIANT;
    TRY(sql_cast(&in, column, plan->wire, plan->wire->kind == TYPE_VARIANT ? CAST_EXPLICIT : CAST_STORE, &plan->cast,
                 error));
    plan->casts = plan->cast != column;
    plan->is_checked = plan->casts && !has_variant && !always_fits(from, plan->wire);
    if (!plan->is_checked)
        return SERAC_OK;
    if (!type_is_nested(from))
        return sql_cast(&in, column, plan->wire, CAST_TRY, &plan->cast, error);
    /* TRY_CAST would put nulls inside the value. */
    sql_expr *whole;
    TRY_ALLOC(plan->cast = whole = arena_copy(in.arena, plan->cast, sizeof *whole), error);
    whole->flags |= SQL_TRIES;
    return SERAC_OK;
}

static void append_duckdb_cast(buffer *out, size_t column, const assignment *plan)
{
    if (plan->wire->kind == TYPE_VARIANT) {
        buffer_printf(out, "CASE WHEN v%zu IS NOT NULL THEN variant_to_parquet_variant(v%zu::VARIANT) END", column,
                      column);
        return;
    }
    /* TRY_CAST would put nulls inside a nested value. */
    bool is_nested = type_is_nested(plan->wire);
    buffer_append_string(out, is_nested ? "TRY(CAST(" : "TRY_CAST(");
    buffer_printf(out, plan->uses_digits ? "CAST(v%zu AS " : "v%zu", column);
    if (plan->uses_digits) {
        sql_append_duckdb_type(out, plan->digits);
        buffer_append_byte(out, ')');
    }
    buffer_append_string(out, " AS ");
    sql_append_duckdb_type(out, plan->wire);
    buffer_append_string(out, is_nested ? "))" : ")");
}

/* SELECT w0, v1, MISFIT FROM (SELECT *, CAST(v0) AS w0 FROM ( */
static serac_status append_casts(sql_query *query, const assignment *plans, size_t count, serac_error *error)
{
    buffer *out = &query->text;
    buffer_append_string(out, "SELECT ");
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "%c%zu, ", plans[i].casts ? 'w' : 'v', i);
    buffer_append_string(out, "CASE WHEN false THEN ''");
    for (size_t i = 0; i < count; i++) {
        if (plans[i].is_checked)
            buffer_printf(out, " WHEN w%zu IS NULL AND v%zu IS NOT NULL THEN '%zu:' || left(v%zu::VARCHAR, 100)", i, i,
                          i, i);
    }
    buffer_append_string(out, " END FROM (SELECT *");
    for (size_t i = 0; i < count; i++) {
        if (!plans[i].casts)
            continue;
        buffer_append_string(out, ", ");
        if (plans[i].cast)
            TRY(sql_lower_expression(query, plans[i].cast, error));
        else
            append_duckdb_cast(out, i, &plans[i]);
        buffer_printf(out, " AS w%zu", i);
    }
    buffer_append_string(out, " FROM (");
    return SERAC_OK;
}

/* Puts the casts around the query's text. */
static serac_status wrap_in_casts(sql_query *query, const assignment *plans, size_t count, serac_error *error)
{
    const char *inner;
    TRY_ALLOC(inner = buffer_finish(&query->text, query->statement->arena), error);
    TRY(append_casts(query, plans, count, error));
    for (size_t i = 0; i < query->origins.count; i++) {
        query->origins.items[i].start += query->text.size;
        query->origins.items[i].end += query->text.size;
    }
    buffer_append_string(&query->text, inner);
    buffer_append_string(&query->text, ") AS source(");
    for (size_t i = 0; i < count; i++)
        buffer_printf(&query->text, "v%zu%s", i, i + 1 < count ? ", " : "))");
    return SERAC_OK;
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

static serac_status plan_column(sql_query *query, const sql_assignment *how, size_t position, const data_type *from,
                                assignment *plan, serac_error *error)
{
    TRY(plan_assignment(&(planner){query->statement->arena, how}, from, how->target->fields[position].type, plan,
                        error));
    plan->is_checked = plan->casts;
    return how->lowered ? plan_spark_cast(query, position, from, plan, error) : SERAC_OK;
}

serac_status sql_assign(sql_query *query, const sql_assignment *how, batch_stream **rows, serac_error *error)
{
    arena *arena = query->statement->arena;
    const data_type *target = how->target;
    const data_type *from = how->lowered;
    if (!from)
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
        serac_status status = plan_column(query, how, i, from->fields[i].type, &plans[i], error);
        TRY(how->names_places ? error_prefix(error, status, "column %s", target->fields[i].name) : status);
        wire[i] = (field){FIELD_NO_ID, target->fields[i].name, plans[i].wire};
        named[i] = (field){FIELD_NO_ID, target->fields[i].name, plans[i].named};
        casts |= plans[i].casts;
    }
    wire[count] = (field){FIELD_NO_ID, "misfit", type_of(TYPE_STRING)};
    const data_type *wire_type = type_nested(arena, TYPE_STRUCT, wire, count + casts);
    *assigned = (assigned_rows){{type_nested(arena, TYPE_STRUCT, named, count), next_assigned, close_assigned},
                                .target = target,
                                .names_places = how->names_places};
    TRY_ALLOC(wire_type && assigned->base.type, error);
    if (casts)
        TRY(wrap_in_casts(query, plans, count, error));
    TRY(how->lowered ? sql_run_lowered(query, wire_type, &assigned->source, error)
                     : duckdb_run(query, "", "", wire_type, &assigned->source, error));
    *rows = &assigned->base;
    return SERAC_OK;
}

serac_status sql_query_run_as(sql_query *query, const data_type *target, batch_stream **rows, serac_error *error)
{
    return sql_assign(query, &(sql_assignment){target, .names_places = true}, rows, error);
}
