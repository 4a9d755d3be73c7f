#include "sql/functions/aggregates/samples.h"

#include "arrow/builder.h"
#include "sql/functions/aggregates/aggregate.h"
#include "sql/functions/numbers/decimal.h"
#include "sql/functions/numbers/java_number.h"

serac_status sample_from_operand(sql_builder *in, const sql_expr *operand, const sql_expr **sample, serac_error *error)
{
    const data_type *type = operand->type;
    if (sql_type_is_numeric(type))
        return sql_cast(in, operand, type_of(TYPE_DOUBLE), CAST_IMPLICIT, sample, error);
    const char *duckdb = type->kind == TYPE_DATE   ? "CAST($1 - DATE '1970-01-01' AS DOUBLE)"
                         : type_is_timestamp(type) ? "CAST(epoch_us($1) AS DOUBLE)"
                                                   : "CAST($1 AS DOUBLE)";
    return sql_wrap(in, duckdb, type_of(TYPE_DOUBLE), operand, sample, error);
}

value sample_to_value(const data_type *type, double sample)
{
    value item = {0};
    if (type->kind == TYPE_DECIMAL)
        item.is_null = !decimal_from_real(sample, type->precision, type->scale, &item.decimal);
    else if (type_is_real(type))
        item.real = type->kind == TYPE_FLOAT ? (float)sample : sample;
    else
        item.integer = java_real_to_long(sample);
    return item;
}

static serac_status summarize_each(const sql_row *row, const vector *lists, size_t count, sample_summary *summarize,
                                   builder *out, serac_error *error)
{
    for (size_t i = 0; i < count; i++) {
        size_t size = (size_t)(lists->offsets[i + 1] - lists->offsets[i]);
        value result = VALUE_NULL;
        if (!vector_is_null(lists, i) && size > 0) {
            double *samples = arena_copy(row->arena, (const double *)lists->children[0]->data + lists->offsets[i],
                                         size * sizeof *samples);
            TRY_ALLOC(samples, error);
            TRY(summarize(row, samples, size, &result, error));
        }
        builder_append(out, result);
        arena_reset(row->arena);
    }
    return SERAC_OK;
}

serac_status samples_summarize(const sql_row *row, const vector *lists, size_t count, sample_summary *summarize,
                               vector **result, serac_error *error)
{
    builder out;
    serac_status status = builder_init(&out, row->call->type, error);
    if (status == SERAC_OK)
        status = summarize_each(row, lists, count, summarize, &out, error);
    if (status == SERAC_OK)
        status = builder_finish(&out, result, error);
    builder_free(&out);
    return status;
}
