/* Operations on the bits of integers, and integers in other bases. */
#include "base/text.h"
#include "sql/functions/operators/operands.h"

/* The option is the operator's character. */
static serac_status combine_bits(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    int64_t symbol = row->call->option;
    int64_t a = args[0].integer;
    int64_t b = args[row->call->count - 1].integer;
    *result = VALUE_INTEGER(symbol == '&' ? a & b : symbol == '|' ? a | b : symbol == '^' ? a ^ b : ~a);
    return SERAC_OK;
}

static serac_status resolve_bitwise(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(sql_coerce_operands(in, call, error));
    return sql_match_signature(in, "integral, integral -> $1", NULL, call, error);
}

typedef enum shift_kind {
    SHIFT_LEFT,
    SHIFT_RIGHT,
    SHIFT_UNSIGNED,
} shift_kind;

static serac_status shift_bits(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    bool is_long = row->call->type->kind == TYPE_LONG;
    int64_t distance = args[1].integer & (is_long ? 63 : 31);
    uint64_t bits = is_long ? (uint64_t)args[0].integer : (uint32_t)args[0].integer;
    if (row->call->option == SHIFT_RIGHT)
        bits = (uint64_t)(args[0].integer >> distance);
    else
        bits = row->call->option == SHIFT_LEFT ? bits << distance : bits >> distance;
    *result = VALUE_INTEGER(is_long ? (int64_t)bits : (int32_t)bits);
    return SERAC_OK;
}

static serac_status count_bits(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    bool is_bitmap = row->call->option;
    *result = VALUE_INTEGER(is_bitmap ? 0 : __builtin_popcountll((uint64_t)args[0].integer));
    for (size_t i = 0; is_bitmap && i < args[0].bytes.size; i++)
        result->integer += __builtin_popcount(args[0].bytes.data[i]);
    return SERAC_OK;
}

/* These two take no implicit cast. */
static serac_status resolve_count(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *type = sql_type_in_spark(call->args[0]->type);
    bool fits = call->option ? type->kind == TYPE_BINARY : sql_type_is_integral(type) || type->kind <= TYPE_BOOLEAN;
    return fits ? SERAC_OK : sql_fail_operands(in, call, error);
}

static serac_status get_bit(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const data_type *type = row->call->args[0]->type;
    int width = type->refinement == REFINED_TINYINT    ? 8
                : type->refinement == REFINED_SMALLINT ? 16
                                                       : 8 * type_width(type);
    if (args[1].integer < 0 || args[1].integer >= width)
        return fail(error, SERAC_INVALID, "a %s has no bit %" PRId64, sql_type_text(type).text, args[1].integer);
    *result = VALUE_INTEGER(args[0].integer >> args[1].integer & 1);
    return SERAC_OK;
}

static const char digit_names[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

static void append_in_base(buffer *out, uint64_t number, uint64_t base)
{
    if (number >= base)
        append_in_base(out, number / base, base);
    buffer_append_byte(out, (uint8_t)digit_names[number % base]);
}

static serac_status write_binary(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    append_in_base(row->text, (uint64_t)args[0].integer, 2);
    return sql_return_text(row, result);
}

static int64_t digit_value(uint8_t byte)
{
    int letter = (byte | 0x20) - 'a';
    return text_is_digit(byte) ? byte - '0' : letter >= 0 && letter < 26 ? letter + 10 : INT64_MAX;
}

/* The number is unsigned unless the second base is negative. It ends at the first character that is no digit. */
static serac_status change_base(const sql_row *row, const value *args, value *result, serac_error *error)
{
    slice text = args[0].bytes;
    int64_t from = args[1].integer;
    int64_t to = args[2].integer;
    while (text.size > 0 && text.data[0] == ' ')
        text = slice_of(text.data + 1, text.size - 1);
    if (text.size == 0 || from < 2 || from > 36 || MAX(to, -to) < 2 || MAX(to, -to) > 36)
        return SERAC_OK;
    bool is_negative = text.data[0] == '-';
    uint64_t number = 0;
    for (size_t i = is_negative; i < text.size && digit_value(text.data[i]) < from; i++) {
        if (__builtin_mul_overflow(number, from, &number) ||
            __builtin_add_overflow(number, digit_value(text.data[i]), &number))
            return fail(error, SERAC_INVALID, "the number given to conv() does not fit in 64 bits");
    }
    if (to > 0 && is_negative)
        number = number >> 63 ? UINT64_MAX : -number;
    if (to < 0 && (is_negative || number >> 63))
        buffer_append_byte(row->text, '-');
    append_in_base(row->text, to < 0 && number >> 63 ? -number : number, (uint64_t)MAX(to, -to));
    return sql_return_text(row, result);
}

#define SHIFT(names, kind) names, "int/bigint, int -> $1", .kernel = shift_bits, .option = (kind)

const sql_function sql_bit_functions[] = {
    {"&", "any, any", "$1 & $2", combine_bits, resolve_bitwise, .option = '&', .spelling = "($1 & $2)"},
    {"|", "any, any", "$1 | $2", combine_bits, resolve_bitwise, .option = '|', .spelling = "($1 | $2)"},
    {"^", "any, any", "xor($1, $2)", combine_bits, resolve_bitwise, .option = '^', .spelling = "($1 ^ $2)"},
    {"~", "integral -> $1", "~ $1", combine_bits, .option = '~', .spelling = "~$1"},
    {SHIFT("<<", SHIFT_LEFT), .spelling = "($1 << $2)"},
    {SHIFT(">>", SHIFT_RIGHT), .spelling = "($1 >> $2)"},
    {SHIFT(">>>", SHIFT_UNSIGNED), .spelling = "($1 >>> $2)"},
    {SHIFT("shiftleft", SHIFT_LEFT)},
    {SHIFT("shiftright", SHIFT_RIGHT)},
    {SHIFT("shiftrightunsigned", SHIFT_UNSIGNED)},
    {"bit_count", "any -> int", NULL, count_bits, resolve_count},
    {"bitmap_count", "any -> bigint", NULL, count_bits, resolve_count, .option = true},
    {"bit_get getbit", "integral, int -> tinyint", .kernel = get_bit},
    {"bin", "bigint -> string", .kernel = write_binary},
    {"conv", "string, int, int -> string", .kernel = change_base},
    {0},
};
