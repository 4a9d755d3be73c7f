/* Filters as --where takes them, bound to a column of each primitive type. The columns are named a, b, c... */
#include <stdlib.h>

#include "expr/text.h"
#include "fuzz/fuzz.h"
#include "sql/filter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static serac_context *context;
    if (!context && serac_context_new(NULL, &context, NULL) != SERAC_OK)
        abort();
    arena scratch = {0};
    field columns[TYPE_STRUCT];
    for (type_kind kind = 0; kind < TYPE_STRUCT; kind++) {
        const data_type *type = kind == TYPE_DECIMAL ? type_decimal(&scratch, 9, 2)
                                : kind == TYPE_FIXED ? type_fixed(&scratch, 2)
                                                     : type_of(kind);
        columns[kind] = (field){(int32_t)kind + 1, arena_printf(&scratch, "%c", 'a' + kind), type};
    }
    const data_type *row_type = type_nested(&scratch, TYPE_STRUCT, columns, COUNT_OF(columns));
    const expression *filter;
    if (sql_filter_parse(context, &scratch, arena_string(&scratch, slice_of(data, size)), &filter, NULL) == SERAC_OK &&
        expression_bind(&scratch, filter, row_type, &filter, NULL) == SERAC_OK) {
        buffer shown = {0};
        expression_append_text(&shown, filter);
        buffer_free(&shown);
    }
    arena_free(&scratch);
    return 0;
}
