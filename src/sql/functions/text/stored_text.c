#include "sql/functions/text/stored_text.h"

#include "sql/analyze/types.h"
#include "sql/functions/numbers/java_number.h"

serac_status append_stored_text(buffer *out, const sql_environment *environment, const data_type *type,
                                const value *item, serac_error *error)
{
    type_layout layout = type_kind_layout(type->kind);
    if (item->is_null) {
        buffer_append_string(out, "null");
    } else if (layout == LAYOUT_INT32 || layout == LAYOUT_INT64) {
        buffer_printf(out, "%" PRId64, item->integer * (type->kind == TYPE_TIME ? 1000 : 1));
    } else if (type->kind == TYPE_DECIMAL) {
        java_append_decimal(out, item->decimal, type->scale);
    } else if (type->kind == TYPE_STRUCT || type->kind == TYPE_LIST) {
        buffer_append_byte(out, '[');
        for (size_t i = 0; i < item->nested.count; i++) {
            buffer_append(out, ",", i > 0);
            TRY(append_stored_text(out, environment, value_item_type(type, i), &item->nested.items[i], error));
        }
        buffer_append_byte(out, ']');
    } else if (type->kind == TYPE_MAP || sql_type_in_spark(type)->kind == TYPE_BINARY) {
        return fail(error, SERAC_UNSUPPORTED, "a %s has no text here; cast it to a string", sql_type_text(type).text);
    } else {
        sql_append_as_string(out, environment, type, item);
    }
    return SERAC_OK;
}
