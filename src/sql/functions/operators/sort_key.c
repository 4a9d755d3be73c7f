/* sort_key(x) gives something that DuckDB orders as Spark orders x. Only nested values need more than x itself, as
 * DuckDB puts the nulls inside them last. */
#include <math.h>

#include "sql/analyze/types.h"

static void append_ordered(buffer *out, uint64_t number)
{
    number = __builtin_bswap64(number);
    buffer_append(out, &number, sizeof number);
}

static void append_real(buffer *out, double number)
{
    uint64_t bits;
    number = isnan(number) ? fabs(NAN) : number + 0.0;
    memcpy(&bits, &number, sizeof bits);
    append_ordered(out, bits >> 63 ? ~bits : bits | UINT64_C(1) << 63);
}

/* A zero byte ends a string or a list, so that it comes before any longer one. */
static void append_key(buffer *out, const data_type *type, const value *item)
{
    type_layout layout = type_kind_layout(type->kind);
    buffer_append_byte(out, item->is_null ? 1 : 2);
    if (item->is_null)
        return;
    if (type_is_nested(type)) {
        for (size_t i = 0; i < item->nested.count; i++)
            append_key(out, value_item_type(type, i), &item->nested.items[i]);
        buffer_append_byte(out, 0);
    } else if (layout >= LAYOUT_FIXED) {
        for (size_t i = 0; i < item->bytes.size; i++) {
            buffer_append_byte(out, item->bytes.data[i]);
            if (item->bytes.data[i] == 0)
                buffer_append_byte(out, UINT8_MAX);
        }
        buffer_append_byte(out, 0);
    } else if (type_is_real(type)) {
        append_real(out, item->real);
    } else {
        append_ordered(out, (uint64_t)(layout == LAYOUT_DECIMAL ? item->decimal >> 64 : item->integer) ^ UINT64_C(1)
                                                                                                             << 63);
        if (layout == LAYOUT_DECIMAL)
            append_ordered(out, (uint64_t)item->decimal);
    }
}

static serac_status make_key(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    append_key(row->text, row->call->args[0]->type, &args[0]);
    return sql_return_text(row, result);
}

static serac_status resolve_key(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in;
    const data_type *type = call->args[0]->type;
    if (!sql_type_is_orderable(type))
        return fail(error, SERAC_INVALID, "values of the type %s have no order", sql_type_text(type).text);
    return type_is_nested(type) ? SERAC_OK : sql_become(call, call->args[0]);
}

const sql_function sql_sort_key_functions[] = {
    {"sort_key", "any -> binary", NULL, make_key, resolve_key, .flags = SQL_INTERNAL, .spelling = "$1"},
    {0},
};
