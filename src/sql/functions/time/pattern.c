/* Compiles Java's date patterns, less what Spark forbids. */
#include "sql/functions/time/pattern.h"

#include "base/limits.h"
#include "sql/functions/time/scanner.h"

#define WIDEST_NUMBER 19

static const struct letter {
    char letter;
    step_kind kind;
    pattern_field field;
    size_t most_repeats;
} letters[] = {
    {'G', STEP_NAME, FIELD_ERA, 4},
    {'y', STEP_NUMBER, FIELD_YEAR, 6},
    {'Q', STEP_NUMBER, FIELD_QUARTER, 4},
    {'q', STEP_NUMBER, FIELD_QUARTER, 4},
    {'M', STEP_NUMBER, FIELD_MONTH, 4},
    {'L', STEP_NUMBER, FIELD_MONTH, 4},
    {'D', STEP_NUMBER, FIELD_DAY_OF_YEAR, 3},
    {'d', STEP_NUMBER, FIELD_DAY, 2},
    {'F', STEP_NUMBER, FIELD_WEEK_OF_MONTH, 1},
    {'E', STEP_NAME, FIELD_WEEKDAY, 4},
    {'g', STEP_NUMBER, FIELD_JULIAN_DAY, WIDEST_NUMBER},
    {'a', STEP_NAME, FIELD_HALF_DAY, 1},
    {'H', STEP_NUMBER, FIELD_HOUR, 2},
    {'k', STEP_NUMBER, FIELD_HOUR_FROM_1, 2},
    {'K', STEP_NUMBER, FIELD_HALF_DAY_HOUR, 2},
    {'h', STEP_NUMBER, FIELD_HALF_DAY_HOUR_FROM_1, 2},
    {'m', STEP_NUMBER, FIELD_MINUTE, 2},
    {'s', STEP_NUMBER, FIELD_SECOND, 2},
    {'S', STEP_FRACTION, FIELD_NANOS, 9},
    {'V', STEP_ZONE_ID, FIELD_OFFSET, 2},
    {'z', STEP_ZONE_NAME, FIELD_OFFSET, 4},
    {'O', STEP_GMT_OFFSET, FIELD_OFFSET, 4},
    {'X', STEP_OFFSET, FIELD_OFFSET, 5},
    {'x', STEP_OFFSET, FIELD_OFFSET, 5},
    {'Z', STEP_OFFSET, FIELD_OFFSET, 5},
};

slice pattern_name(const pattern_step *step, int64_t number)
{
    static const char *const eras[][2] = {{"BC", "Before Christ"}, {"AD", "Anno Domini"}};
    static const char *const quarters[][2] = {
        {"Q1", "1st quarter"}, {"Q2", "2nd quarter"}, {"Q3", "3rd quarter"}, {"Q4", "4th quarter"}};
    const char *name = "";
    if (step->field == FIELD_ERA && number < 2)
        name = eras[number][step->in_full];
    else if (step->field == FIELD_HALF_DAY && number < 2)
        name = number ? "PM" : "AM";
    else if (step->field == FIELD_QUARTER && number >= 1 && number <= 4)
        name = quarters[number - 1][step->in_full];
    else if (step->field == FIELD_MONTH && number >= 1 && number <= 12)
        name = month_names[number - 1];
    else if (step->field == FIELD_WEEKDAY && number < 7)
        name = weekday_names[number];
    return slice_of(name, strnlen(name, step->in_full ? 20 : 3));
}

static void shape_number(pattern_step *step, size_t count)
{
    if (step->field == FIELD_YEAR && count == 2) {
        step->kind = STEP_TWO_DIGIT_YEAR;
    } else if (count == 1 || step->field == FIELD_YEAR || step->field == FIELD_JULIAN_DAY) {
        step->most = WIDEST_NUMBER;
        step->sign = step->field == FIELD_YEAR && count >= 4 ? SIGN_IF_WIDE : SIGN_IF_NEGATIVE;
    } else if (step->field == FIELD_DAY_OF_YEAR) {
        step->most = 3;
    } else if (count > 2) {
        step->kind = STEP_NAME;
    }
}

static void shape_offset(pattern_step *step, char letter, size_t count)
{
    if (letter == 'Z' && count == 4) {
        step->kind = STEP_GMT_OFFSET;
        return;
    }
    if (letter == 'Z' && count < 4)
        count = 2;
    bool has_colons = count == 3 || count == 5;
    step->separator = has_colons ? ":" : "";
    step->least = count > 1;
    step->most = count > 3 ? 2 : 1;
    bool has_z = letter == 'X' || (letter == 'Z' && count == 5);
    step->text = slice_from_string(has_z ? "Z" : count == 1 ? "+00" : has_colons ? "+00:00" : "+0000");
}

static serac_status read_letters(slice *text, bool for_parsing, pattern_step *step, serac_error *error)
{
    char letter = (char)text->data[0];
    size_t count = 0;
    while (scan_byte(text, letter))
        count++;
    const struct letter *found = letters;
    while (found < letters + COUNT_OF(letters) && found->letter != letter)
        found++;
    if (letter == 'v')
        return fail(error, SERAC_UNSUPPORTED, "the letter v is not supported");
    if (strchr("YWwuec", letter))
        return fail(error, SERAC_INVALID, "the letter %c is based on weeks: use y for years, or EXTRACT", letter);
    if (found == letters + COUNT_OF(letters))
        return fail(error, SERAC_INVALID, "the letter %c has no meaning: put text in single quotes", letter);
    if (for_parsing && strchr("EFqQ", letter))
        return fail(error, SERAC_INVALID, "the letter %c can format but not parse", letter);
    if (count > found->most_repeats || (letter == 'V' && count == 1) || (letter == 'O' && count % 3 != 1))
        return fail(error, SERAC_INVALID, "the letter %c cannot stand %zu times in a row", letter, count);
    *step = (pattern_step){found->kind, found->field, count, count, .in_full = count == 4};
    if (step->kind == STEP_NUMBER)
        shape_number(step, count);
    else if (step->kind == STEP_OFFSET)
        shape_offset(step, letter, count);
    else if (step->kind == STEP_FRACTION && for_parsing)
        step->least = 1;
    return SERAC_OK;
}

typedef struct compiler {
    arena *arena;
    date_pattern *pattern;
    size_t open[LIMIT_NESTING]; /* the optional sections that have not ended */
    size_t depth;
    size_t first_number; /* 1 more than the position of the number that the last run of numbers starts with, or 0 */
    bool has_era;
} compiler;

/* Java reads "yyyyMMdd" by letting the first number leave digits for those of fixed width after it. */
static serac_status add_step(compiler *in, pattern_step step, serac_error *error)
{
    pattern_step *first = in->first_number ? &in->pattern->steps.items[in->first_number - 1] : NULL;
    bool is_fixed = step.least == step.most && step.sign == SIGN_NEVER;
    if (step.kind != STEP_NUMBER && step.kind != STEP_TWO_DIGIT_YEAR && !(step.kind == STEP_FRACTION && is_fixed)) {
        in->first_number = 0;
    } else if (first && is_fixed) {
        first->size += step.most;
    } else {
        if (first)
            first->size = 0;
        in->first_number = in->pattern->steps.count + 1;
    }
    in->has_era |= step.kind == STEP_NAME && step.field == FIELD_ERA;
    TRY_ALLOC(list_push(in->arena, &in->pattern->steps, step), error);
    return SERAC_OK;
}

static serac_status add_literal(compiler *in, const uint8_t *start, size_t size, serac_error *error)
{
    return add_step(in, (pattern_step){STEP_LITERAL, .text = slice_of(start, size)}, error);
}

/* After the opening quote. Two quotes stand for one, outside quoted text as well as inside. */
static serac_status read_quoted(compiler *in, slice *text, serac_error *error)
{
    if (scan_peek(text) == '\'' && (text->size == 1 || text->data[1] != '\'')) {
        scan_skip(text, 1);
        return add_literal(in, text->data - 1, 1, error);
    }
    for (bool doubled = true; doubled;) {
        const uint8_t *start = text->data;
        const uint8_t *quote = memchr(start, '\'', text->size);
        if (!quote)
            return fail(error, SERAC_INVALID, "a quote is not closed");
        scan_skip(text, (size_t)(quote + 1 - start));
        doubled = scan_byte(text, '\'');
        TRY(add_literal(in, start, (size_t)(quote - start) + doubled, error));
    }
    return SERAC_OK;
}

static void close_section(compiler *in)
{
    size_t start = in->open[--in->depth];
    in->pattern->steps.items[start].size = in->pattern->steps.count - start - 1;
    in->first_number = 0;
}

static serac_status read_step(compiler *in, slice *text, bool for_parsing, serac_error *error)
{
    uint8_t next = text->data[0];
    if ((next | 0x20) >= 'a' && (next | 0x20) <= 'z') {
        pattern_step step;
        TRY(read_letters(text, for_parsing, &step, error));
        return add_step(in, step, error);
    }
    scan_skip(text, 1);
    switch (next) {
    case '\'':
        return read_quoted(in, text, error);
    case '[':
        if (in->depth == COUNT_OF(in->open))
            return fail(error, SERAC_INVALID, "its brackets nest more than %zu deep", in->depth);
        in->open[in->depth++] = in->pattern->steps.count;
        return add_step(in, (pattern_step){STEP_OPTIONAL}, error);
    case ']':
        if (in->depth == 0)
            return fail(error, SERAC_INVALID, "a ] has no [ before it");
        close_section(in);
        return SERAC_OK;
    case '{':
    case '}':
    case '#':
        return fail(error, SERAC_INVALID, "the character %c is reserved: put it in single quotes", next);
    default:
        return add_literal(in, text->data - 1, 1, error);
    }
}

serac_status date_pattern_compile(arena *arena, slice text, bool for_parsing, const date_pattern **pattern,
                                  serac_error *error)
{
    compiler in = {arena};
    TRY_ALLOC(*pattern = in.pattern = arena_new(arena, date_pattern, 1), error);
    TRY_ALLOC(text.data = arena_copy(arena, text.data, text.size), error);
    in.pattern->text = utf8_prefix(text, 80);
    while (text.size > 0)
        TRY(error_prefix(error, read_step(&in, &text, for_parsing, error), "the date pattern '%.*s'",
                         SLICE_ARGS(in.pattern->text)));
    while (in.depth > 0)
        close_section(&in);
    for (size_t i = 0; in.has_era && i < in.pattern->steps.count; i++) {
        if (in.pattern->steps.items[i].field == FIELD_YEAR)
            in.pattern->steps.items[i].field = FIELD_YEAR_OF_ERA;
    }
    return SERAC_OK;
}
