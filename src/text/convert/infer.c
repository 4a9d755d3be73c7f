#include "text/convert/infer.h"

#include "base/text.h"

typedef struct type_search {
    inference *state;
    /* Traits that only one style reads, of the columns that have no others. */
    unsigned proven_numbers;
    unsigned proven_moments;
} type_search;

#define EITHER_STYLE (TRAIT_ONLY_FIRST_STYLE | TRAIT_ONLY_SECOND_STYLE)

static uint64_t count_values(const column_profile *profile)
{
    uint64_t count = 0;
    for (size_t i = 0; i < CLASS_COUNT; i++)
        count += profile->counts[i];
    return count;
}

static bool are_codes(unsigned traits)
{
    return (traits & TRAIT_CODE) || !(traits & TRAIT_FINITE) ||
           ((traits & TRAIT_BARE_EXPONENT) && !(traits & TRAIT_PLAIN_FRACTION));
}

/* What the column's cells are read as. */
static cell_class class_of(const text_column *column)
{
    const column_profile *profile = &column->profile;
    if (column->stored)
        return type_is_number(column->stored->type)  ? CLASS_NUMBER
               : type_is_dated(column->stored->type) ? CLASS_MOMENT
                                                     : CLASS_WORD;
    uint64_t count = count_values(profile);
    cell_class class = CLASS_COUNT - 1;
    while (class > CLASS_WORD && (count == 0 || profile->counts[class] < count))
        class --;
    bool is_torn = (profile->traits & EITHER_STYLE) == EITHER_STYLE;
    return is_torn || (class == CLASS_NUMBER && are_codes(profile->traits)) ? CLASS_WORD : class;
}

/* ---- Styles. */

static void gather_proof(type_search *search, const text_column *column)
{
    if (!column)
        return;
    unsigned only = column->profile.traits & EITHER_STYLE;
    cell_class class = class_of(column);
    if (only != EITHER_STYLE && (class == CLASS_NUMBER || class == CLASS_MOMENT))
        *(class == CLASS_NUMBER ? &search->proven_numbers : &search->proven_moments) |= only;
    for (size_t i = 0; i < column->members.count; i++)
        gather_proof(search, column->members.items[i]);
    gather_proof(search, column->key);
    gather_proof(search, column->element);
}

static serac_status fail_ambiguous(const text_column *column, const char *question, serac_error *error)
{
    const noted_cell *noted = &column->profile.first_ambiguous;
    return fail(error, SERAC_INVALID, "%s: line %" PRIu64 ", column %s: '%s' %s", noted->place.location,
                noted->place.line, column->path, noted->text, question);
}

/* The user's, else the one that the column's own cells prove, else the one that the other columns do. */
static serac_status choose_style(const type_search *search, const text_column *column, cell_class class,
                                 cell_style *style, serac_error *error)
{
    const inference *state = search->state;
    const column_profile *profile = &column->profile;
    bool is_number = class == CLASS_NUMBER;
    char option = is_number ? state->options->decimal_mark : state->options->date_order;
    unsigned proven = is_number ? search->proven_numbers : search->proven_moments;
    *style = 0;
    if (option)
        *style = option == ',' || option == 'm';
    else if (profile->traits & EITHER_STYLE)
        *style = profile->only_style[1] > profile->only_style[0];
    else if (!profile->first_ambiguous.text)
        return SERAC_OK;
    else if (proven && proven != EITHER_STYLE)
        *style = proven == TRAIT_ONLY_SECOND_STYLE;
    else if (state->is_final && !is_number && (profile->traits & TRAIT_OPEN_DATE))
        return fail_ambiguous(column, "may start with its day or its month: give --date-order dmy or --date-order mdy",
                              error);
    else if (state->is_final && is_number && (profile->traits & TRAIT_OPEN_COMMA) && !state->commas_delimit)
        return fail_ambiguous(
            column, "may have a decimal comma or a thousands separator: give --decimal , or --decimal .", error);
    return SERAC_OK;
}

/* ---- Types. */

const data_type *infer_widest(const data_type *type, data_type *room)
{
    *room = (data_type){TYPE_DECIMAL, DECIMAL_MAX_PRECISION, type->scale};
    if (type->kind == TYPE_INT || type->kind == TYPE_FLOAT)
        return type_of(type->kind == TYPE_INT ? TYPE_LONG : TYPE_DOUBLE);
    return type->kind == TYPE_DECIMAL ? room : NULL;
}

/* These give NULL when memory ran out. */

static const data_type *widened_type(arena *arena, const text_column *column)
{
    const data_type *type = column->stored->type;
    if (type->kind != TYPE_DECIMAL)
        return infer_widest(type, &(data_type){0});
    int32_t needed = MIN(column->profile.whole_digits + type->scale, DECIMAL_MAX_PRECISION);
    return type_decimal(arena, MAX(needed, type->precision), type->scale);
}

/* A decimal gets all the digits that there are, so that later loads fit too. */
static const data_type *number_type(arena *arena, const column_profile *profile, cell_style style)
{
    unsigned traits = profile->traits;
    bool has_open_fraction = traits & (style == STYLE_COMMA ? TRAIT_OPEN_COMMA : TRAIT_OPEN_POINT);
    int32_t scale = MAX(profile->scale, has_open_fraction ? 3 : 0);
    bool is_whole = !(traits & TRAIT_FRACTION) && !has_open_fraction;
    if (!(traits & (is_whole ? TRAIT_BEYOND_LONG : TRAIT_BEYOND_DOUBLE)))
        return type_of(is_whole ? TYPE_LONG : TYPE_DOUBLE);
    if ((traits & TRAIT_NOT_FINITE) || profile->whole_digits + scale > DECIMAL_MAX_PRECISION ||
        scale > DECIMAL_MAX_PRECISION)
        return type_of(TYPE_STRING);
    return type_decimal(arena, DECIMAL_MAX_PRECISION, scale);
}

static type_kind moment_kind(unsigned traits)
{
    if (!(traits & TRAIT_TIME))
        return TYPE_DATE;
    if (!(traits & TRAIT_BEYOND_MICROS))
        return traits & TRAIT_ZONE ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP;
    if (traits & TRAIT_BEYOND_NANOS)
        return TYPE_STRING;
    return traits & TRAIT_ZONE ? TYPE_TIMESTAMPTZ_NS : TYPE_TIMESTAMP_NS;
}

static serac_status infer_column(type_search *search, text_column *column, serac_error *error);

static serac_status infer_nested(type_search *search, text_column *column, type_kind kind, const data_type **type,
                                 serac_error *error)
{
    arena *arena = search->state->arena;
    TRY_ALLOC(kind == TYPE_STRUCT || text_column_element(arena, column), error);
    text_column *pair[] = {column->key, column->element};
    text_column **children = kind == TYPE_STRUCT ? column->members.items : pair + (kind == TYPE_LIST);
    size_t count = kind == TYPE_STRUCT ? column->members.count : kind == TYPE_LIST ? 1 : 2;
    field *fields = arena_new(arena, field, count);
    TRY_ALLOC(fields && (*type = type_nested(arena, kind, fields, count)), error);
    for (size_t i = 0; i < count; i++) {
        TRY(infer_column(search, children[i], error));
        fields[i] = children[i]->stored ? *children[i]->stored : (field){FIELD_NO_ID};
        fields[i].name = children[i]->name;
        fields[i].type = children[i]->type;
        /* A default is a value of the type that the table has now. */
        fields[i].initial_default = fields[i].write_default = NULL;
    }
    return SERAC_OK;
}

static serac_status add_note(inference *state, const char *note, serac_error *error)
{
    TRY_ALLOC(note && list_push(state->arena, &state->notes, note), error);
    return SERAC_OK;
}

/* From then on the column is read as if the user had chosen its type. */
static serac_status turn_into_map(inference *state, text_column *column, serac_error *error)
{
    static const data_type text = {TYPE_STRING};
    static const field entry[] = {{FIELD_NO_ID, "key", &text, true}, {FIELD_NO_ID, "value", &text}};
    static const data_type map = {TYPE_MAP, .fields = entry, .field_count = COUNT_OF(entry)};
    column->stored = arena_copy(state->arena, &(field){FIELD_NO_ID, column->name, &map}, sizeof(field));
    column->key = text_column_new_stored(state->arena, column, &entry[0]);
    column->element = text_column_new_stored(state->arena, column, &entry[1]);
    TRY_ALLOC(column->stored && column->key && column->element, error);
    return add_note(state,
                    arena_printf(state->arena, "Column %s is a map of strings, because it has more than %d keys",
                                 column->path, LIMIT_STRUCT_FIELDS),
                    error);
}

static bool looks_like_money(const char *text)
{
    static const char *const currencies[] = {"$", "€", "£", "¥"};
    for (size_t i = 0; i < COUNT_OF(currencies); i++) {
        if (strpbrk(text, "0123456789") &&
            (text_starts_with(text, currencies[i]) || text_ends_with(text, currencies[i])))
            return true;
    }
    return false;
}

/* Says why a column is a string, if it was probably meant to be something else. */
static serac_status explain_string(inference *state, const text_column *column, serac_error *error)
{
    const column_profile *profile = &column->profile;
    const noted_cell *word = &profile->first_word;
    uint64_t typed = count_values(profile) - profile->counts[CLASS_WORD];
    if (word->text && (typed > profile->counts[CLASS_WORD] || looks_like_money(word->text)))
        return add_note(state,
                        arena_printf(state->arena, "%s: column %s is a string, because line %" PRIu64 " has '%s'",
                                     word->place.location, column->path, word->place.line, word->text),
                        error);
    bool are_numbers = typed == profile->counts[CLASS_NUMBER];
    if (word->text || (typed > 0 && are_numbers && are_codes(profile->traits)))
        return SERAC_OK;
    return add_note(state,
                    arena_printf(state->arena, "Column %s is a string, because %s", column->path,
                                 typed > 0 ? "no other type holds all of its values" : "it has no values"),
                    error);
}

static serac_status choose_type(type_search *search, text_column *column, cell_class class, const data_type **type,
                                serac_error *error)
{
    inference *state = search->state;
    bool is_root = !column->path[0];
    if (class == CLASS_OBJECT && !is_root && column->members.count > LIMIT_STRUCT_FIELDS)
        TRY(turn_into_map(state, column, error));
    if (column->stored && type_is_nested(column->stored->type))
        return infer_nested(search, column, column->stored->type->kind, type, error);
    if (is_root || class == CLASS_ARRAY || (class == CLASS_OBJECT && column->members.count > 0))
        return infer_nested(search, column, class == CLASS_ARRAY ? TYPE_LIST : TYPE_STRUCT, type, error);
    if (column->stored)
        *type = column->profile.overflowed ? widened_type(state->arena, column) : column->stored->type;
    else if (class == CLASS_NUMBER)
        *type = number_type(state->arena, &column->profile, column->style);
    else
        *type = type_of(class == CLASS_MOMENT    ? moment_kind(column->profile.traits)
                        : class == CLASS_BOOLEAN ? TYPE_BOOLEAN
                                                 : TYPE_STRING);
    TRY_ALLOC(*type, error);
    bool needs_note = state->is_final && !column->stored && (*type)->kind == TYPE_STRING;
    return needs_note ? explain_string(state, column, error) : SERAC_OK;
}

static serac_status infer_column(type_search *search, text_column *column, serac_error *error)
{
    cell_class class = class_of(column);
    cell_style before = column->style;
    if (class == CLASS_NUMBER || class == CLASS_MOMENT)
        TRY(choose_style(search, column, class, &column->style, error));
    const data_type *type;
    TRY(choose_type(search, column, class, &type, error));
    search->state->changed |= !column->type || !type_equal(column->type, type) || column->style != before;
    column->type = type;
    return SERAC_OK;
}

/* ---- Rows that are no data. */

/* A new column with one word among its numbers or dates. */
static bool has_stray_word(const text_column *column)
{
    const column_profile *profile = &column->profile;
    return !column->stored && !profile->has_json && profile->counts[CLASS_WORD] == 1 && count_values(profile) > 2;
}

/* A row of units or totals would turn columns into strings, and pass for data. */
static serac_status check_stray_rows(const text_column *root, serac_error *error)
{
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum", "$",
                                         "€",     "£",      "%",      "usd",         "eur"};
    for (size_t i = 0; i < root->members.count; i++) {
        const text_column *column = root->members.items[i];
        const noted_cell *word = &column->profile.first_word;
        if (!has_stray_word(column))
            continue;
        bool is_stray = false;
        for (size_t k = 0; k < COUNT_OF(labels); k++)
            is_stray |= text_is_word(slice_from_string(word->text), labels[k]);
        for (size_t k = i + 1; k < root->members.count; k++) {
            text_place other = root->members.items[k]->profile.first_word.place;
            is_stray |= has_stray_word(root->members.items[k]) && other.file == word->place.file &&
                        other.line == word->place.line;
        }
        if (is_stray)
            return fail(error, SERAC_INVALID,
                        "%s: line %" PRIu64 " seems to hold units, totals or a second header, since column %s has '%s' "
                        "there: remove the line, or give --column %s=string",
                        word->place.location, word->place.line, column->name, word->text, column->name);
    }
    return SERAC_OK;
}

serac_status infer_types(inference *state, text_column *root, serac_error *error)
{
    type_search search = {state};
    state->changed = false;
    if (state->is_final)
        TRY(check_stray_rows(root, error));
    gather_proof(&search, root);
    return infer_column(&search, root, error);
}
