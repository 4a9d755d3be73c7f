#include "sql/load/columns.h"

#include "base/text.h"

#define READS_NUMBER (READS_POINT | READS_COMMA)
#define READS_MOMENT (READS_DAY_FIRST | READS_MONTH_FIRST)

/* After this many words, a column is plainly one of strings. */
#define ENOUGH_WORDS 100

bool text_column_is_open(const text_column *column)
{
    if (column->type)
        return type_is_number(column->type) || type_is_dated(column->type);
    return column->word_count < ENOUGH_WORDS;
}

static bool note_cell(arena *arena, noted_cell *noted, slice text, const char *location, uint64_t row)
{
    if (noted->row == 0)
        *noted = (noted_cell){location, row, arena_string(arena, utf8_prefix(text, 40))};
    return noted->text != NULL;
}

bool text_column_observe(arena *arena, text_column *column, slice text, const char *location, uint64_t row)
{
    if (cell_is_missing(text))
        return true;
    unsigned readings = cell_readings(text);
    if (column->is_json && !column->type && !(readings & READS_MOMENT))
        readings = 0;
    if (!(readings & column->readings & READS_TYPED)) {
        column->word_count++;
        return note_cell(arena, &column->first_word, text, location, row);
    }
    column->typed_count++;
    column->readings &= readings;
    return (readings & READS_ALIKE) || note_cell(arena, &column->first_ambiguous, text, location, row);
}

static bool is_typed(const text_column *column)
{
    return column->typed_count > 0 &&
           (column->type || (column->word_count == 0 && (column->readings & READS_WITHOUT_LOSS)));
}

/* Which of two readings the columns that allow only one of them agree on: `one`, `other`, or 0. */
static unsigned proven_reading(const text_column_list *columns, unsigned one, unsigned other)
{
    unsigned proven = 0;
    for (size_t i = 0; i < columns->count; i++) {
        unsigned own = columns->items[i]->readings & (one | other);
        if (is_typed(columns->items[i]) && (own == one || own == other))
            proven |= own;
    }
    return proven == (one | other) ? 0 : proven;
}

static serac_status fail_ambiguous(const text_column *column, const char *question, serac_error *error)
{
    const noted_cell *cell = &column->first_ambiguous;
    return fail(error, SERAC_INVALID, "%s: row %" PRIu64 ", column %s: '%s' %s", cell->location, cell->row,
                column->name, cell->text, question);
}

static serac_status decide_style(text_column *column, const text_column_list *columns, const text_options *options,
                                 bool commas_delimit, serac_error *error)
{
    unsigned number = column->readings & READS_NUMBER;
    unsigned moment = column->readings & READS_MOMENT;
    bool is_ambiguous = !(column->readings & READS_ALIKE);
    if (options->decimal_mark)
        number = options->decimal_mark == ',' ? READS_COMMA : READS_POINT;
    else if (number == READS_NUMBER && is_ambiguous && !(number = proven_reading(columns, READS_POINT, READS_COMMA)) &&
             !commas_delimit && !column->is_json && strchr(column->first_ambiguous.text, ','))
        return fail_ambiguous(
            column, "may have a decimal comma or a thousands separator: give --decimal , or --decimal .", error);
    if (options->date_order)
        moment = options->date_order == 'm' ? READS_MONTH_FIRST : READS_DAY_FIRST;
    else if (moment == READS_MOMENT && is_ambiguous &&
             !(moment = proven_reading(columns, READS_DAY_FIRST, READS_MONTH_FIRST)))
        return fail_ambiguous(column, "may start with its day or its month: give --date-order dmy or --date-order mdy",
                              error);
    column->style = (cell_style){number == READS_COMMA, moment == READS_MONTH_FIRST};
    return SERAC_OK;
}

static type_kind infer_kind(const text_column *column)
{
    unsigned readings = column->readings;
    if (!is_typed(column))
        return TYPE_STRING;
    if (readings & READS_BOOLEAN)
        return TYPE_BOOLEAN;
    if (readings & READS_NUMBER)
        return readings & (column->style.decimal_comma ? READS_COMMA_WHOLE : READS_POINT_WHOLE) ? TYPE_LONG
                                                                                                : TYPE_DOUBLE;
    if (readings & READS_WITHOUT_TIME)
        return TYPE_DATE;
    if (readings & READS_IN_MICROS)
        return readings & READS_WITHOUT_ZONE ? TYPE_TIMESTAMP : TYPE_TIMESTAMPTZ;
    return readings & READS_WITHOUT_ZONE ? TYPE_TIMESTAMP_NS : TYPE_TIMESTAMPTZ_NS;
}

/* A new column with one word among its numbers or dates. */
static bool has_stray_word(const text_column *column)
{
    return !column->type && !column->is_json && column->word_count == 1 && column->typed_count > 1;
}

/* A row of units or totals would turn columns into strings, and pass for data. */
static serac_status check_stray_rows(const text_column_list *columns, serac_error *error)
{
    static const char *const totals[] = {"total", "totals", "total:", "grand total", "sum"};
    for (size_t i = 0; i < columns->count; i++) {
        const text_column *column = columns->items[i];
        const noted_cell *cell = &column->first_word;
        bool is_stray = false;
        for (size_t k = 0; has_stray_word(column) && k < COUNT_OF(totals); k++)
            is_stray |= text_is_word(slice_from_string(cell->text), totals[k]);
        for (size_t k = i + 1; has_stray_word(column) && k < columns->count; k++)
            is_stray |= has_stray_word(columns->items[k]) && columns->items[k]->first_word.row == cell->row &&
                        columns->items[k]->first_word.location == cell->location;
        if (is_stray)
            return fail(error, SERAC_INVALID,
                        "%s: row %" PRIu64 " seems to hold units, totals or a second header, since column %s has '%s' "
                        "there: remove the row, or give --column %s=string",
                        cell->location, cell->row, column->name, cell->text, column->name);
    }
    return SERAC_OK;
}

/* Whether a column of strings was probably meant to be something else: most cells are, or it starts with money. */
static bool is_unexpected_string(const text_column *column)
{
    static const char *const currencies[] = {"$", "€", "£", "¥"};
    if (column->word_count == 0)
        return false;
    const char *text = column->first_word.text;
    for (size_t i = 0; i < COUNT_OF(currencies); i++) {
        if (strpbrk(text, "0123456789") &&
            (text_starts_with(text, currencies[i]) || text_ends_with(text, currencies[i])))
            return true;
    }
    return column->typed_count > column->word_count;
}

serac_status text_columns_decide(arena *arena, const text_column_list *columns, const text_options *options,
                                 bool commas_delimit, serac_error *error)
{
    TRY(check_stray_rows(columns, error));
    for (size_t i = 0; i < columns->count; i++) {
        if (is_typed(columns->items[i]))
            TRY(decide_style(columns->items[i], columns, options, commas_delimit, error));
    }
    for (size_t i = 0; i < columns->count; i++) {
        text_column *column = columns->items[i];
        if (column->type)
            continue;
        column->type = type_of(infer_kind(column));
        if (!options->note || !is_unexpected_string(column))
            continue;
        const noted_cell *cell = &column->first_word;
        const char *note = arena_printf(arena, "%s: column %s is a string, because row %" PRIu64 " has '%s'",
                                        cell->location, column->name, cell->row, cell->text);
        TRY_ALLOC(note, error);
        options->note(options->note_argument, note);
    }
    return SERAC_OK;
}
