/* Unicode's full case mappings, in no language's special form, which is what Spark applies. */
#include <utf8proc.h>

#include "sql/functions/text/characters.h"

#define DOTTED_CAPITAL_I 0x130
#define CAPITAL_SIGMA 0x3a3
#define FINAL_SIGMA 0x3c2
#define SMALL_IOTA 0x3b9
#define IOTA_SUBSCRIPT 0x345
#define CAPITAL_SHARP_S 0x1e9e

typedef enum letter_case {
    CASE_LOWER,
    CASE_UPPER,
    CASE_TITLE,
} letter_case;

static bool is_cased(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT) ||
           utf8proc_tolower(character) != utf8proc_toupper(character) || character == 0xaa || character == 0xba;
}

static bool is_case_ignorable(int32_t character)
{
    static const int32_t within_words[] = {'\'',   '.',    ':',    0xb7,   0x387,  0x55f,  0x5f4,  0x2018, 0x2019,
                                           0x2024, 0x2027, 0xfe13, 0xfe52, 0xfe55, 0xff07, 0xff0e, 0xff1a};
    for (size_t i = 0; i < COUNT_OF(within_words); i++) {
        if (character == within_words[i])
            return true;
    }
    utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ME || category == UTF8PROC_CATEGORY_CF ||
           category == UTF8PROC_CATEGORY_LM || category == UTF8PROC_CATEGORY_SK;
}

static bool cased_letter_follows(slice text, size_t at)
{
    while (at < text.size) {
        int32_t character = (int32_t)character_read(text, &at);
        if (!is_case_ignorable(character))
            return is_cased(character);
    }
    return false;
}

/* The letters whose capital is several characters, such as the sharp s and the ligatures, are those that fold to
 * several. Each of the several is then mapped on its own. */
static void append_capital(buffer *out, int32_t character, letter_case wanted)
{
    int32_t parts[4];
    utf8proc_ssize_t count = utf8proc_decompose_char(character, parts, COUNT_OF(parts), UTF8PROC_CASEFOLD, NULL);
    bool has_iota = count > 1 && parts[count - 1] == SMALL_IOTA;
    bool has_own_title =
        has_iota && (utf8proc_totitle(character) != character || utf8proc_category(character) == UTF8PROC_CATEGORY_LT);
    if (count < 2 || character == DOTTED_CAPITAL_I || character == CAPITAL_SHARP_S ||
        (wanted == CASE_TITLE && has_own_title)) {
        parts[0] = character;
        count = 1;
    } else if (wanted == CASE_TITLE && has_iota) {
        parts[count - 1] = IOTA_SUBSCRIPT;
    }
    for (utf8proc_ssize_t i = 0; i < count; i++) {
        if (wanted == CASE_UPPER)
            parts[i] = utf8proc_toupper(parts[i]);
        else if (i == 0 || utf8proc_category(parts[i - 1]) == UTF8PROC_CATEGORY_LM)
            parts[i] = utf8proc_totitle(parts[i]);
        utf8_append(out, (uint32_t)parts[i]);
    }
}

static void append_in_case(buffer *out, slice text, letter_case wanted)
{
    bool follows_cased = false;
    for (size_t at = 0; at < text.size;) {
        bool starts_word = at == 0 || text.data[at - 1] == ' ';
        int32_t character = (int32_t)character_read(text, &at);
        if (wanted == CASE_UPPER || (wanted == CASE_TITLE && starts_word))
            append_capital(out, character, wanted);
        else if (character == DOTTED_CAPITAL_I)
            buffer_append_string(out, "i\xcc\x87");
        else if (character == CAPITAL_SIGMA && follows_cased && !cased_letter_follows(text, at))
            utf8_append(out, FINAL_SIGMA);
        else
            utf8_append(out, (uint32_t)utf8proc_tolower(character));
        if (wanted != CASE_UPPER && !is_case_ignorable(character))
            follows_cased = is_cased(character);
    }
}

void append_upper_case(buffer *out, slice text)
{
    append_in_case(out, text, CASE_UPPER);
}

static serac_status change_case(const sql_row *row, const value *args, value *result, serac_error *error)
{
    slice text = args[0].bytes;
    letter_case wanted = (letter_case)row->call->option;
    if (!text_is_ascii(text)) {
        append_in_case(row->text, text, wanted);
        return sql_return_text(row, result);
    }
    uint8_t *out = buffer_extend(row->text, text.size);
    TRY_ALLOC(out, error);
    uint8_t first = wanted == CASE_UPPER ? 'a' : 'A';
    for (size_t i = 0; i < text.size; i++)
        out[i] = text.data[i] ^ (uint8_t)(((uint8_t)(text.data[i] - first) < 26) << 5);
    for (size_t i = 0; wanted == CASE_TITLE && i < text.size; i++) {
        if ((i == 0 || out[i - 1] == ' ') && is_ascii_letter(out[i]))
            out[i] ^= 0x20;
    }
    return sql_return_text(row, result);
}

const sql_function sql_letter_case_functions[] = {
    {"lower lcase", "string -> string", .kernel = change_case, .option = CASE_LOWER},
    {"upper ucase", "string -> string", .kernel = change_case, .option = CASE_UPPER},
    {"initcap", "string -> string", .kernel = change_case, .option = CASE_TITLE},
    {0},
};
