/* xpath, xpath_string and their kin. An empty document or path gives null. */
#include <math.h>

#include "sql/functions/documents/xpath.h"
#include "sql/functions/text/characters.h"

/* As Java narrows a double: NaN is zero, and what is too large is the limit. A short is the low half of that int. */
static int64_t to_integer(const data_type *type, double number)
{
    int64_t wide = isnan(number) ? 0 : number >= 0x1p63 ? INT64_MAX : number <= -0x1p63 ? INT64_MIN : (int64_t)number;
    int64_t narrow = MAX(MIN(wide, INT32_MAX), INT32_MIN);
    return type->kind == TYPE_LONG ? wide : type->refinement == REFINED_SMALLINT ? (int16_t)narrow : narrow;
}

static serac_status select_by_path(const sql_row *row, const value *args, value *result, serac_error *error)
{
    if (args[0].bytes.size == 0 || args[1].bytes.size == 0)
        return SERAC_OK;
    const data_type *type = row->call->type;
    const xml_part *document;
    xpath_value found;
    TRY(xml_read_tree(row->arena, args[0].bytes, false, &document, error));
    TRY(xpath_evaluate(row->arena, row->call->state, document, (xpath_type)row->call->option, &found, error));
    if (found.type == XPATH_TEXT) {
        *result = VALUE_BYTES(found.text);
    } else if (type_is_real(type)) {
        *result = VALUE_REAL(type->kind == TYPE_FLOAT ? (double)(float)found.number : found.number);
    } else if (found.type != XPATH_NODES) {
        *result = VALUE_INTEGER(to_integer(type, found.number));
    } else {
        value_list texts = {0};
        for (size_t i = 0; i < found.nodes.count; i++) {
            const xml_part *node = found.nodes.items[i];
            TRY_ALLOC(list_push(row->arena, &texts, node->kind <= XML_ELEMENT ? VALUE_NULL : VALUE_BYTES(node->text)),
                      error);
        }
        return sql_return_list(&texts, result);
    }
    return SERAC_OK;
}

static serac_status resolve_path(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(sql_require_string(in, call, 0, error));
    TRY(sql_require_string(in, call, 1, error));
    const value *text = sql_known_argument(call, 1);
    const xpath_expr *path = NULL;
    if (text && text->bytes.size)
        TRY(xpath_parse(in->arena, text->bytes, &path, error));
    call->state = path;
    return SERAC_OK;
}

#define SELECTS(names, result, type)                                                                                   \
    {                                                                                                                  \
        names, "any, const any -> " result, .kernel = select_by_path, .resolve = resolve_path, .option = (type)        \
    }

const sql_function sql_xpath_functions[] = {
    SELECTS("xpath", "array<string>", XPATH_NODES),
    SELECTS("xpath_boolean", "boolean", XPATH_TRUTH),
    SELECTS("xpath_string", "string", XPATH_TEXT),
    SELECTS("xpath_short", "smallint", XPATH_REAL),
    SELECTS("xpath_int", "int", XPATH_REAL),
    SELECTS("xpath_long", "bigint", XPATH_REAL),
    SELECTS("xpath_float", "float", XPATH_REAL),
    SELECTS("xpath_double xpath_number", "double", XPATH_REAL),
    {0},
};
