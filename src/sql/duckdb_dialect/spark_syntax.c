/* Spark's spellings of expressions, as DuckDB's. Each rewrite changes a few tokens and leaves the arguments between
 * them to be read in their turn. */
#include "base/text.h"
#include "sql/duckdb/run.h"
#include "sql/duckdb_dialect/edits.h"
#include "sql/literal.h"
#include "sql/types.h"
#include "types/transform.h"

/* A function's name, and the tokens around its arguments: the opening parenthesis, each comma and the closing one. */
typedef struct function_call {
    const sql_token *name;
    LIST(const sql_token *) marks;
    size_t argument_count;
} function_call;

typedef serac_status call_rewrite(sql_edits *edits, const function_call *call, serac_error *error);

/* The call has no marks when it is never closed. */
static serac_status find_marks(sql_edits *edits, function_call *call, serac_error *error)
{
    size_t depth = 0;
    for (const sql_token *token = call->name + 1; token->kind != SQL_END; token++) {
        if (token->kind != SQL_SYMBOL)
            continue;
        depth += sql_token_is_any(token, "( [ {");
        if (depth == 1 && (token == call->name + 1 || sql_token_is_any(token, ", )")))
            TRY_ALLOC(list_push(edits->arena, &call->marks, token), error);
        depth -= sql_token_is_any(token, ") ] }");
        if (depth == 0 && sql_token_is(token, ")")) {
            call->argument_count = token == call->name + 2 ? 0 : call->marks.count - 1;
            return SERAC_OK;
        }
        if (depth == 0)
            break;
    }
    call->marks.count = 0;
    return SERAC_OK;
}

static const sql_token *closing(const function_call *call)
{
    return call->marks.items[call->marks.count - 1];
}

/* The one token of an argument, or NULL when it has more. */
static const sql_token *lone_token(const function_call *call, size_t argument)
{
    const sql_token *first = call->marks.items[argument] + 1;
    return first + 1 == call->marks.items[argument + 1] ? first : NULL;
}

static serac_status fail_call(const sql_edits *edits, const sql_token *token, const char *message, serac_error *error)
{
    return sql_point_at(error, fail(error, SERAC_INVALID, "%s", message), edits->span.script, token->start);
}

static serac_status rewrite_array(sql_edits *edits, const function_call *call, serac_error *error)
{
    bool of_query = sql_token_is_any(call->name + 2, "SELECT WITH FROM VALUES");
    return of_query ? SERAC_OK : sql_edit(edits, call->name, "list_value", error);
}

/* DuckDB's own map() takes a list of keys and a list of values. */
static serac_status rewrite_map(sql_edits *edits, const function_call *call, serac_error *error)
{
    if (call->argument_count % 2 || call->argument_count == 0 ||
        (call->argument_count == 2 && sql_token_is(call->name + 2, "[")))
        return SERAC_OK;
    for (size_t i = 0; i < call->marks.count; i++)
        TRY(sql_edit(edits, call->marks.items[i], i == 0 ? " {(" : i % 2 ? "): (" : "), (", error));
    return sql_edit(edits, closing(call), ")}", error);
}

static serac_status rewrite_named_struct(sql_edits *edits, const function_call *call, serac_error *error)
{
    if (call->argument_count % 2 || call->argument_count == 0)
        return fail_call(edits, call->name, "named_struct takes a name and a value for each field", error);
    for (size_t i = 0; i < call->argument_count; i += 2) {
        const sql_token *name = lone_token(call, i);
        if (!name || (name->kind != SQL_STRING && name->kind != SQL_QUOTED))
            return fail_call(edits, call->marks.items[i] + 1, "the name of a field must be a string", error);
        buffer text = {0};
        sql_append_identifier(&text, name->text, '"');
        TRY(sql_edit(edits, name, buffer_finish(&text, edits->arena), error));
        TRY(sql_edit(edits, name + 1, " :=", error));
    }
    return sql_edit(edits, call->name, "struct_pack", error);
}

/* A field takes the name after AS, or its column's, or else col1, col2... */
static serac_status rewrite_struct(sql_edits *edits, const function_call *call, serac_error *error)
{
    for (size_t i = 0; i < call->argument_count; i++) {
        const sql_token *first = call->marks.items[i] + 1;
        const sql_token *last = call->marks.items[i + 1] - 1;
        bool has_alias = last > first + 1 && sql_token_is(last - 1, "AS") && sql_token_is_name(last);
        bool is_column = sql_token_is_name(last) && !sql_token_is_any(last, "NULL TRUE FALSE") &&
                         (last == first || (last == first + 2 && sql_token_is(first + 1, ".")));
        buffer text = {0};
        buffer_append_string(&text, i ? ", " : "(");
        if (has_alias || is_column)
            sql_append_identifier(&text, last->text, '"');
        else
            buffer_printf(&text, "col%zu", i + 1);
        buffer_append_string(&text, " := ");
        TRY(sql_edit(edits, first - 1, buffer_finish(&text, edits->arena), error));
        if (has_alias)
            TRY(sql_edit_range(edits, last - 1, last + 1, "", error));
    }
    return sql_edit(edits, call->name, "struct_pack", error);
}

/* Java's pattern for dates, as strptime()'s. Longer runs of a letter come first. */
static serac_status rewrite_pattern(sql_edits *edits, const function_call *call, serac_error *error)
{
    static const char *const letters[][2] = {
        {"yyyy", "%Y"}, {"yy", "%y"},     {"MMMM", "%B"}, {"MMM", "%b"}, {"MM", "%m"}, {"M", "%-m"},  {"dd", "%d"},
        {"d", "%-d"},   {"EEEE", "%A"},   {"EEE", "%a"},  {"HH", "%H"},  {"H", "%-H"}, {"hh", "%I"},  {"h", "%-I"},
        {"mm", "%M"},   {"SSSSSS", "%f"}, {"SSS", "%g"},  {"ss", "%S"},  {"a", "%p"},  {"XXX", "%z"}, {"%", "%%"},
    };
    const sql_token *token = lone_token(call, 1);
    if (!token || token->kind != SQL_STRING)
        return fail_call(edits, call->marks.items[1] + 1, "the pattern must be a string literal", error);
    buffer pattern = {0};
    bool quoted = false;
    const char *at = token->text;
    while (*at) {
        size_t i = quoted && *at != '%' ? COUNT_OF(letters) : 0;
        while (i < COUNT_OF(letters) && !text_starts_with(at, letters[i][0]))
            i++;
        if (i < COUNT_OF(letters)) {
            buffer_append_string(&pattern, letters[i][1]);
            at += strlen(letters[i][0]);
        } else if (*at == '\'') {
            quoted = !quoted;
            at++;
        } else if (!quoted && (*at | ' ') >= 'a' && (*at | ' ') <= 'z') {
            break;
        } else {
            buffer_append_byte(&pattern, (uint8_t)*at++);
        }
    }
    buffer text = {.failed = pattern.failed};
    sql_append_string(&text, buffer_slice(&pattern));
    buffer_free(&pattern);
    TRY(sql_edit(edits, token, buffer_finish(&text, edits->arena), error));
    return *at ? fail_call(edits, token, "the pattern has a letter that serac does not know", error) : SERAC_OK;
}

static serac_status rewrite_conversion(sql_edits *edits, const function_call *call, const char *ending,
                                       serac_error *error)
{
    if (call->argument_count < 1 || call->argument_count > 2)
        return fail_call(edits, call->name, "this function takes a value, and perhaps a pattern", error);
    bool has_pattern = call->argument_count == 2;
    if (has_pattern)
        TRY(rewrite_pattern(edits, call, error));
    TRY(sql_edit(edits, call->name, has_pattern ? "CAST(strptime" : "CAST(", error));
    return sql_edit(edits, closing(call), ending, error);
}

static serac_status rewrite_to_date(sql_edits *edits, const function_call *call, serac_error *error)
{
    return rewrite_conversion(edits, call, ") AS DATE)", error);
}

/* DuckDB's own to_timestamp() takes seconds. */
static serac_status rewrite_to_timestamp(sql_edits *edits, const function_call *call, serac_error *error)
{
    bool of_text = call->argument_count == 2 || call->name[2].kind == SQL_STRING;
    return of_text ? rewrite_conversion(edits, call, ") AS TIMESTAMP)", error) : SERAC_OK;
}

static serac_status rewrite_date_format(sql_edits *edits, const function_call *call, serac_error *error)
{
    if (call->argument_count != 2)
        return fail_call(edits, call->name, "date_format takes a value and a pattern", error);
    TRY(rewrite_pattern(edits, call, error));
    return sql_edit(edits, call->name, "strftime", error);
}

static serac_status rewrite_parse_json(sql_edits *edits, const function_call *call, serac_error *error)
{
    TRY(sql_edit(edits, call->name, "CAST(CAST(", error));
    return sql_edit(edits, closing(call), ") AS JSON) AS VARIANT)", error);
}

static serac_status drop_parentheses(sql_edits *edits, const function_call *call, serac_error *error)
{
    return call->argument_count ? SERAC_OK : sql_edit_range(edits, call->name + 1, call->name + 3, "", error);
}

static const struct {
    const char *names;
    call_rewrite *rewrite;
} functions[] = {
    {"array", rewrite_array},
    {"map", rewrite_map},
    {"named_struct", rewrite_named_struct},
    {"struct", rewrite_struct},
    {"to_date", rewrite_to_date},
    {"to_timestamp", rewrite_to_timestamp},
    {"date_format", rewrite_date_format},
    {"parse_json", rewrite_parse_json},
    {"current_timestamp current_date", drop_parentheses},
};

static serac_status edit_call(sql_edits *edits, const sql_token *name, serac_error *error)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (!sql_token_is_any(name, functions[i].names))
            continue;
        function_call call = {name};
        TRY(find_marks(edits, &call, error));
        return call.marks.count ? functions[i].rewrite(edits, &call, error) : SERAC_OK;
    }
    return SERAC_OK;
}

/* [catalog.]system.bucket( and the other transforms. */
static serac_status edit_transform(sql_edits *edits, sql_parser *in, bool *found, serac_error *error)
{
    sql_parser ahead = *in;
    if (!sql_sees(in, "system .") && sql_token_is(in->at + 1, "."))
        ahead.at += 2;
    *found = sql_accept(&ahead, "system .") && sql_token_is_name(ahead.at) && sql_token_is(ahead.at + 1, "(");
    transform_kind kind = *found ? transform_kind_from_sql(slice_from_string(ahead.at->text)) : TRANSFORM_UNKNOWN;
    *found = kind >= TRANSFORM_BUCKET && kind <= TRANSFORM_HOUR;
    if (!*found)
        return SERAC_OK;
    const char *name = arena_printf(edits->arena, TRANSFORM_FUNCTION_PREFIX "%s", transform_kind_name(kind));
    TRY(sql_edit_range(edits, in->at, ahead.at + 1, name, error));
    in->at = ahead.at + 1;
    return SERAC_OK;
}

/* Passes the type of a cast. One that DuckDB can read keeps its spelling, and with it DuckDB's meaning. */
static serac_status edit_type(sql_edits *edits, sql_parser *in, serac_error *error)
{
    sql_parser ahead = *in;
    const data_type *type;
    serac_status status = sql_parse_type(&ahead, &type, NULL);
    if (status != SERAC_OK) {
        in->at += in->at->kind == SQL_WORD;
        return status == SERAC_NO_MEMORY ? fail_no_memory(error) : SERAC_OK;
    }
    const sql_token *first = in->at;
    bool is_sparks = false;
    for (; in->at < ahead.at; in->at++)
        is_sparks |= sql_token_is_any(in->at, "< TIMESTAMP_NTZ TIMESTAMP_LTZ BYTE FIXED VOID");
    if (!is_sparks)
        return SERAC_OK;
    buffer text = {0};
    sql_append_duckdb_type(&text, type);
    return sql_edit_range(edits, first, in->at, buffer_finish(&text, edits->arena), error);
}

/* As in Spark, a TIMESTAMP literal with an offset is an instant. */
static serac_status edit_typed_literal(sql_edits *edits, const sql_token *type, serac_error *error)
{
    if (sql_token_is(type, "TIMESTAMP_NTZ"))
        return sql_edit(edits, type, "TIMESTAMP", error);
    if (sql_token_is(type, "TIMESTAMP_LTZ") ||
        (sql_token_is(type, "TIMESTAMP") && sql_text_has_offset(slice_from_string(type[1].text))))
        return sql_edit(edits, type, "TIMESTAMPTZ", error);
    return SERAC_OK;
}

serac_status sql_edit_spark_syntax(sql_edits *edits, sql_parser *in, bool in_cast, serac_error *error)
{
    const sql_token *token = in->at;
    bool follows_dot = token > edits->span.first && sql_token_is(token - 1, ".");
    if (sql_token_is_name(token) && !follows_dot) {
        bool found;
        TRY(edit_transform(edits, in, &found, error));
        if (found)
            return SERAC_OK;
    }
    in->at++;
    if (sql_token_is(token, "::") || (in_cast && sql_token_is(token, "AS")))
        return edit_type(edits, in, error);
    if (sql_token_is(token, "<=>"))
        return sql_edit(edits, token, " IS NOT DISTINCT FROM ", error);
    if (token->kind != SQL_WORD || follows_dot)
        return SERAC_OK;
    if (sql_token_is_any(token, "SORT CLUSTER DISTRIBUTE") && sql_token_is(token + 1, "BY"))
        return sql_fail_at(in, token, error, SERAC_UNSUPPORTED, "%s BY is not supported; use ORDER BY", token->text);
    if (sql_token_is(token, "LATERAL") && sql_token_is(token + 1, "VIEW") && token[2].kind == SQL_WORD)
        return sql_fail_at(in, token, error, SERAC_UNSUPPORTED, "LATERAL VIEW is not supported; use unnest()");
    /* A table may be called so. */
    if (sql_token_is(token, "TABLE") && sql_token_is(token + 1, "."))
        return sql_edit(edits, token, "\"table\"", error);
    /* And a column this. */
    if (sql_token_is(token, "AT") && !sql_token_is_any(token + 1, "TIME LOCAL ("))
        return sql_edit(edits, token, arena_printf(edits->arena, "\"%s\"", token->text), error);
    if (token[1].kind == SQL_STRING)
        return edit_typed_literal(edits, token, error);
    return sql_token_is(token + 1, "(") ? edit_call(edits, token, error) : SERAC_OK;
}
