#include "base/json.h"

serac_status json_parse(slice text, json_t **json, serac_error *error)
{
    json_error_t problem;
    *json = json_loadb(text.size ? (const char *)text.data : "", text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
    if (*json)
        return SERAC_OK;
    if (problem.text[0] == '\0' || json_error_code(&problem) == json_error_out_of_memory)
        return fail_no_memory(error);
    /* jansson quotes the input after " near ", and input can hold secrets. */
    const char *quotation = strstr(problem.text, " near '");
    int length = (int)(quotation ? (size_t)(quotation - problem.text) : strlen(problem.text));
    return fail(error, SERAC_CORRUPT, "invalid JSON at line %d, column %d: %.*s", problem.line, problem.column, length,
                problem.text);
}

static int append_piece(const char *piece, size_t size, void *argument)
{
    buffer_append(argument, piece, size);
    return 0;
}

void json_append(buffer *out, const json_t *json)
{
    if (!json || json_dump_callback(json, append_piece, out, JSON_COMPACT | JSON_ENCODE_ANY) != 0)
        out->failed = true;
}

/* Written here because rows and metadata are printed without building a tree, and jansson escapes trees alone. */
void json_append_string(buffer *out, slice text)
{
    buffer_append_byte(out, '"');
    size_t copied = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        buffer_append(out, text.data + copied, i - copied);
        copied = i + 1;
        if (byte >= ' ')
            buffer_printf(out, "\\%c", byte);
        else if (byte == '\n')
            buffer_append_string(out, "\\n");
        else
            buffer_printf(out, "\\u%04x", byte);
    }
    if (copied < text.size)
        buffer_append(out, text.data + copied, text.size - copied);
    buffer_append_byte(out, '"');
}

/* Gives NULL for an optional member that is absent. JSON_TRUE stands for either boolean. */
static serac_status get_member(const json_t *object, const char *key, json_presence presence, json_type type,
                               json_t **member, serac_error *error)
{
    static const char *const type_names[] = {[JSON_OBJECT] = "an object",
                                             [JSON_ARRAY] = "an array",
                                             [JSON_STRING] = "a string",
                                             [JSON_INTEGER] = "a whole number",
                                             [JSON_TRUE] = "true or false"};
    if (!json_is_object(object))
        return fail(error, SERAC_CORRUPT, "expected an object with \"%s\"", key);
    *member = json_object_get(object, key);
    if (!*member || json_is_null(*member)) {
        *member = NULL;
        return presence == JSON_OPTIONAL ? SERAC_OK : fail(error, SERAC_CORRUPT, "\"%s\" is missing", key);
    }
    if (json_typeof(*member) != type && !(type == JSON_TRUE && json_is_false(*member)))
        return fail(error, SERAC_CORRUPT, "\"%s\" must be %s", key, type_names[type]);
    return SERAC_OK;
}

static serac_status read_string(const json_t *member, const char *key, arena *arena, const char **text,
                                serac_error *error)
{
    const char *borrowed = json_string_value(member);
    if (!borrowed)
        return fail(error, SERAC_CORRUPT, "\"%s\" must hold strings", key);
    if (strlen(borrowed) != json_string_length(member))
        return fail(error, SERAC_CORRUPT, "\"%s\" holds a zero byte", key);
    TRY_ALLOC(*text = arena ? arena_strdup(arena, borrowed) : borrowed, error);
    return SERAC_OK;
}

serac_status json_get_string(const json_t *object, const char *key, json_presence presence, arena *arena,
                             const char **text, serac_error *error)
{
    json_t *member;
    TRY(get_member(object, key, presence, JSON_STRING, &member, error));
    return member ? read_string(member, key, arena, text, error) : SERAC_OK;
}

serac_status json_get_int64(const json_t *object, const char *key, json_presence presence, int64_t *number,
                            serac_error *error)
{
    json_t *member;
    TRY(get_member(object, key, presence, JSON_INTEGER, &member, error));
    if (member)
        *number = json_integer_value(member);
    return SERAC_OK;
}

serac_status json_get_int32(const json_t *object, const char *key, json_presence presence, int32_t *number,
                            serac_error *error)
{
    json_t *member;
    TRY(get_member(object, key, presence, JSON_INTEGER, &member, error));
    if (!member)
        return SERAC_OK;
    if (json_integer_value(member) < INT32_MIN || json_integer_value(member) > INT32_MAX)
        return fail(error, SERAC_CORRUPT, "\"%s\" must fit in 32 bits", key);
    *number = (int32_t)json_integer_value(member);
    return SERAC_OK;
}

serac_status json_get_boolean(const json_t *object, const char *key, json_presence presence, bool *on,
                              serac_error *error)
{
    json_t *member;
    TRY(get_member(object, key, presence, JSON_TRUE, &member, error));
    if (member)
        *on = json_is_true(member);
    return SERAC_OK;
}

serac_status json_get_array(const json_t *object, const char *key, json_presence presence, json_t **array,
                            serac_error *error)
{
    json_t *found;
    TRY(get_member(object, key, presence, JSON_ARRAY, &found, error));
    if (found)
        *array = found;
    return SERAC_OK;
}

serac_status json_get_object(const json_t *object, const char *key, json_presence presence, json_t **member,
                             serac_error *error)
{
    json_t *found;
    TRY(get_member(object, key, presence, JSON_OBJECT, &found, error));
    if (found)
        *member = found;
    return SERAC_OK;
}

serac_status json_get_properties(const json_t *object, const char *key, json_presence presence, arena *arena,
                                 properties *settings, serac_error *error)
{
    json_t *members;
    TRY(get_member(object, key, presence, JSON_OBJECT, &members, error));
    /* An object's keys are distinct, so only earlier settings need a search. */
    bool search = settings->count > 0;
    TRY_ALLOC(list_reserve(arena, settings, json_object_size(members)), error);
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at)) {
        property read;
        TRY_ALLOC(read.key = arena_strdup(arena, json_object_iter_key(at)), error);
        TRY(read_string(json_object_iter_value(at), key, arena, &read.value, error));
        if (search)
            properties_remove(settings, read.key);
        settings->items[settings->count++] = read;
    }
    return SERAC_OK;
}

serac_status json_get_strings(const json_t *object, const char *key, json_presence presence, arena *arena,
                              string_list *strings, serac_error *error)
{
    json_t *array;
    TRY(get_member(object, key, presence, JSON_ARRAY, &array, error));
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text;
        TRY(read_string(json_array_get(array, i), key, arena, &text, error));
        TRY_ALLOC(list_push(arena, strings, text), error);
    }
    return SERAC_OK;
}

static void discard(json_t **container)
{
    json_decref(*container);
    *container = NULL;
}

void json_put(json_t **container, const char *key, json_t *member)
{
    if (json_object_set_new(*container, key, member) != 0)
        discard(container);
}

void json_push(json_t **container, json_t *member)
{
    if (json_array_append_new(*container, member) != 0)
        discard(container);
}

json_t *json_from_properties(const properties *settings)
{
    json_t *object = json_object();
    for (size_t i = 0; settings && i < settings->count; i++)
        json_put(&object, settings->items[i].key, json_string(settings->items[i].value));
    return object;
}

json_t *json_from_strings(const char *const *strings, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_push(&array, json_string(strings[i]));
    return array;
}
