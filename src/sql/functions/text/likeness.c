/* How alike two strings are, and check digits. */
#include "sql/functions/text/characters.h"

static serac_status levenshtein(const sql_row *row, const value *args, value *result, serac_error *error)
{
    /* A null threshold gives null, but counts as 0 where Spark folds constants. */
    bool has_threshold = row->call->count == 3;
    if (args[0].is_null || args[1].is_null || (has_threshold && args[2].is_null && !sql_expr_is_foldable(row->call)))
        return SERAC_OK;
    slice first = args[0].bytes;
    slice second = args[1].bytes;
    uint32_t *characters = arena_new(row->arena, uint32_t, second.size);
    uint32_t *distances = arena_new(row->arena, uint32_t, second.size + 1);
    TRY_ALLOC(characters && distances, error);
    uint32_t count = 0;
    for (size_t at = 0; at < second.size; count++) {
        characters[count] = character_read(second, &at);
        distances[count + 1] = count + 1;
    }
    int64_t threshold = !has_threshold ? INT32_MAX : args[2].is_null ? 0 : args[2].integer;
    uint32_t least = 0;
    for (size_t at = 0; at < first.size && least <= threshold;) {
        uint32_t character = character_read(first, &at);
        uint32_t diagonal = distances[0]++;
        least = distances[0];
        for (uint32_t i = 0; i < count; i++) {
            uint32_t replacing = diagonal + (character != characters[i]);
            diagonal = distances[i + 1];
            distances[i + 1] = MIN(replacing, MIN(diagonal, distances[i]) + 1);
            least = MIN(least, distances[i + 1]);
        }
    }
    *result = VALUE_INTEGER(distances[count] <= threshold ? (int64_t)distances[count] : -1);
    return SERAC_OK;
}

/* A vowel is '0', which parts two like consonants; H and W are '-', which does not. */
static char sound_of(uint8_t byte)
{
    return is_ascii_letter(byte) ? "0123012-02245501262301-202"[(byte | 0x20) - 'a'] : '0';
}

static serac_status soundex(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    slice text = args[0].bytes;
    *result = args[0];
    if (text.size == 0 || !is_ascii_letter(text.data[0]))
        return SERAC_OK;
    char code[] = {(char)(text.data[0] & ~0x20), '0', '0', '0'};
    char last = sound_of(text.data[0]);
    for (size_t at = 1, count = 1; at < text.size && count < sizeof code; at++) {
        char sound = sound_of(text.data[at]);
        if (sound > '0' && sound != last)
            code[count++] = sound;
        if (sound != '-')
            last = sound;
    }
    buffer_append(row->text, code, sizeof code);
    return sql_return_text(row, result);
}

static serac_status luhn_check(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)error;
    slice text = args[0].bytes;
    bool is_doubled = character_count(text) % 2 == 0;
    int sum = 0;
    *result = VALUE_INTEGER(false);
    for (size_t at = 0; at < text.size; is_doubled = !is_doubled) {
        uint32_t character = character_read(text, &at);
        int digit = character > 0xffff ? -1 : character_digit(character);
        if (digit < 0)
            return SERAC_OK;
        sum = (sum + (is_doubled ? 2 * digit + digit / 5 : digit)) % 10;
    }
    result->integer = text.size && sum == 0;
    return SERAC_OK;
}

const sql_function sql_likeness_functions[] = {
    {"levenshtein", "string, string, int? -> int", .kernel = levenshtein, .flags = SQL_SEES_NULLS},
    {"soundex", "string -> string", .kernel = soundex},
    {"luhn_check", "string -> boolean", .kernel = luhn_check},
    {0},
};
