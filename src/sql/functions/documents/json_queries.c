/* The functions that pick parts out of JSON text. Malformed JSON gives null. */
#include "sql/functions/documents/json_reader.h"
#include "sql/functions/text/characters.h"
#include "sql/functions/text/compiled.h"

/* `*root` is NULL for malformed JSON. */
static serac_status read_leniently(const sql_row *row, const value *json, const tape_node **root, serac_error *error)
{
    *root = NULL;
    serac_status status =
        json->is_null ? SERAC_OK
                      : json_read(row->arena, json->bytes, JSON_SINGLE_QUOTES | JSON_CONTROL_CHARACTERS, root, error);
    return status == SERAC_INVALID ? SERAC_OK : status;
}

static serac_status require_strings(sql_builder *in, sql_expr *call, serac_error *error)
{
    for (size_t i = 0; i < call->count; i++)
        TRY(sql_require_string(in, call, i, error));
    return sql_keeps_compiled(in, call, error);
}

/* ---- Paths. */

typedef enum step_kind {
    STEP_END,
    STEP_KEY,
    STEP_INDEX,
    STEP_EVERY_ITEM,
    STEP_NOTHING, /* a malformed path, and Spark's wildcard for keys, which matches no key */
} step_kind;

typedef struct path_step {
    step_kind kind;
    slice key;
    int64_t index;
} path_step;

static bool skip(slice *rest, const char *word)
{
    bool is_there = slice_starts_with(*rest, slice_from_string(word));
    *rest = text_from(*rest, is_there ? strlen(word) : 0);
    return is_there;
}

/* Spark skips white space before a name or a number, but not before a mark. */
static void skip_spaces(slice *rest)
{
    while (rest->size && is_one_of(rest->data[0], " \t\n\v\f\r"))
        *rest = text_from(*rest, 1);
}

static slice take_until(slice *rest, const char *ends)
{
    skip_spaces(rest);
    size_t size = 0;
    while (size < rest->size && !is_one_of(rest->data[size], ends))
        size++;
    slice taken = text_between(*rest, 0, size);
    *rest = text_from(*rest, size);
    return taken;
}

static bool read_step(slice *rest, path_step *step)
{
    if (skip(rest, ".*") || skip(rest, "['*']")) {
        step->kind = STEP_NOTHING;
        return true;
    }
    step->kind = STEP_KEY;
    if (skip(rest, "."))
        return (step->key = take_until(rest, ".[")).size > 0;
    if (skip(rest, "['"))
        return (step->key = take_until(rest, "'")).size > 0 && skip(rest, "']");
    step->kind = STEP_EVERY_ITEM;
    if (skip(rest, "[*]"))
        return true;
    step->kind = STEP_INDEX;
    if (!skip(rest, "["))
        return false;
    slice digits = take_until(rest, "]");
    return digits.size && text_is_digit(digits.data[0]) && text_to_integer(digits, &step->index) && skip(rest, "]");
}

static serac_status compile_path(arena *arena, slice rest, void **compiled, serac_error *error)
{
    path_step *steps = *compiled = arena_new(arena, path_step, rest.size + 1);
    TRY_ALLOC(steps, error);
    bool is_valid = skip(&rest, "$");
    for (path_step *step = steps; is_valid && text_trimmed(rest).size; step++)
        is_valid = read_step(&rest, step);
    if (!is_valid)
        steps->kind = STEP_NOTHING;
    return SERAC_OK;
}

/* ---- get_json_object. What a wildcard selects is gathered in an array, by the rules that Spark has from Hive. */

typedef enum match_style {
    STYLE_RAW,     /* a string has no quotes */
    STYLE_QUOTED,  /* inside an array */
    STYLE_FLATTEN, /* after [*][*], where an array gives its items */
} match_style;

typedef struct match_writer {
    buffer *out;
    size_t start; /* of the items of the array that is being written, or of the result */
    bool escapes_pairs;
} match_writer;

static void start_value(const match_writer *writer)
{
    buffer_append(writer->out, ",", writer->out->size > writer->start);
}

static bool write_matches(const match_writer *writer, const tape_node *node, const path_step *path, match_style style);

/* With `unwraps`, the brackets are written only around the matches of several items. */
static bool write_array(const match_writer *writer, const tape_node *array, const path_step *path, match_style style,
                        bool unwraps)
{
    buffer *out = writer->out;
    size_t before = out->size;
    start_value(writer);
    buffer_append_byte(out, '[');
    match_writer inner = {out, out->size, writer->escapes_pairs && !unwraps};
    size_t count = 0;
    FOR_EACH_ITEM (item, array)
        count += write_matches(&inner, item, path, style);
    if (!unwraps || count > 1 || out->failed) {
        buffer_append_byte(out, ']');
    } else if (count == 1) {
        memmove(out->data + inner.start - 1, out->data + inner.start, out->size - inner.start);
        out->size--;
    } else {
        out->size = before;
    }
    return count > 0;
}

static bool write_value(const match_writer *writer, const tape_node *node, const path_step *path, match_style style)
{
    if (node->kind == TAPE_ARRAY && style == STYLE_FLATTEN) {
        bool has_matched = false;
        FOR_EACH_ITEM (item, node)
            has_matched |= write_value(writer, item, path, style);
        return has_matched;
    }
    start_value(writer);
    if (node->kind == TAPE_STRING && style == STYLE_RAW)
        append_slice(writer->out, node->text);
    else
        json_append_node(writer->out, node, writer->escapes_pairs);
    return true;
}

static bool write_matches(const match_writer *writer, const tape_node *node, const path_step *path, match_style style)
{
    if (path->kind == STEP_END)
        return write_value(writer, node, path, style);
    if (path->kind == STEP_NOTHING || node->kind != (path->kind == STEP_KEY ? TAPE_OBJECT : TAPE_ARRAY))
        return false;
    bool wildcard_follows = path[1].kind == STEP_EVERY_ITEM;
    if (path->kind == STEP_EVERY_ITEM && wildcard_follows)
        return write_array(writer, node, path + 2, STYLE_FLATTEN, false);
    if (path->kind == STEP_EVERY_ITEM)
        return write_array(writer, node, path + 1, style == STYLE_RAW ? STYLE_QUOTED : style, style != STYLE_QUOTED);
    int64_t index = 0;
    FOR_EACH_ITEM (item, node) {
        if (path->kind == STEP_INDEX && index++ == path->index)
            return write_matches(writer, item, path + 1, wildcard_follows ? STYLE_QUOTED : style);
        if (path->kind == STEP_KEY && item->kind != TAPE_NULL && slice_equal(item->key, path->key) &&
            write_matches(writer, item, path + 1, style))
            return true;
    }
    return false;
}

static serac_status get_json_object(const sql_row *row, const value *args, value *result, serac_error *error)
{
    static const sql_compiler compiler = {compile_path};
    void *path;
    const tape_node *root;
    TRY(sql_compile_argument(row, 1, args[1].bytes, &compiler, &path, error));
    TRY(read_leniently(row, &args[0], &root, error));
    if (root && write_matches(&(match_writer){row->text, 0, true}, root, path, STYLE_RAW))
        return sql_return_text(row, result);
    return SERAC_OK;
}

/* ---- The others. */

static serac_status json_tuple(const sql_row *row, const value *args, value *result, serac_error *error)
{
    size_t count = row->call->count - 1;
    value *record = arena_new(row->arena, value, count + 1);
    TRY_ALLOC(record, error);
    *record = VALUE_NESTED(record + 1, count);
    *result = VALUE_NESTED(record, 1);
    const tape_node *root;
    TRY(read_leniently(row, &args[0], &root, error));
    for (size_t i = 1; i <= count; i++) {
        record[i] = VALUE_NULL;
        if (!root || root->kind != TAPE_OBJECT || args[i].is_null)
            continue;
        FOR_EACH_ITEM (item, root) {
            if (item->kind == TAPE_NULL || !slice_equal(item->key, args[i].bytes))
                continue;
            record[i] = VALUE_BYTES(item->text);
            if (item->kind != TAPE_STRING)
                TRY(json_node_text(row->arena, item, &record[i], error));
        }
    }
    return SERAC_OK;
}

static serac_status resolve_json_tuple(sql_builder *in, sql_expr *call, serac_error *error)
{
    field *columns = arena_new(in->arena, field, call->count);
    TRY_ALLOC(columns, error);
    for (size_t i = 0; i < call->count; i++) {
        if (call->args[i]->type->kind != TYPE_STRING)
            return fail(error, SERAC_INVALID, "every argument of json_tuple must be a STRING");
        columns[i] = (field){FIELD_NO_ID, arena_printf(in->arena, "c%zu", i), type_of(TYPE_STRING)};
        TRY_ALLOC(columns[i].name, error);
    }
    TRY_ALLOC(call->type = sql_type_array(in->arena, type_nested(in->arena, TYPE_STRUCT, columns, call->count - 1)),
              error);
    return SERAC_OK;
}

static serac_status array_length(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const tape_node *root;
    TRY(read_leniently(row, &args[0], &root, error));
    if (root && root->kind == TAPE_ARRAY)
        *result = VALUE_INTEGER(root->count);
    return SERAC_OK;
}

static serac_status object_keys(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const tape_node *root;
    TRY(read_leniently(row, &args[0], &root, error));
    if (!root || root->kind != TAPE_OBJECT)
        return SERAC_OK;
    value_list keys = {0};
    FOR_EACH_ITEM (item, root)
        TRY_ALLOC(list_push(row->arena, &keys, VALUE_BYTES(item->key)), error);
    return sql_return_list(&keys, result);
}

const sql_function sql_json_query_functions[] = {
    {"get_json_object", "any, any -> string", .kernel = get_json_object, .resolve = require_strings},
    {"json_tuple", "any, any, any...", .kernel = json_tuple, .resolve = resolve_json_tuple,
     .flags = SQL_GENERATOR | SQL_SEES_NULLS},
    {"json_array_length", "any -> int", .kernel = array_length, .resolve = require_strings},
    {"json_object_keys", "any -> array<string>", .kernel = object_keys, .resolve = require_strings},
    {0},
};
