#include "sql/functions/text/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "sql/functions/text/characters.h"
#include "sql/functions/text/java_pattern.h"

/* Machine code pays only for a pattern that is used again and again. */
#define SEARCHES_BEFORE_JIT 16
#define JIT_STACK_BYTES (64 << 20)
#define HEAP_KIBIBYTES (256 << 10)

struct regex {
    slice source;
    string_list groups;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    size_t searches;
};

static void release_regex(void *compiled)
{
    regex *pattern = compiled;
    pcre2_jit_stack_free(pattern->stack);
    pcre2_match_context_free(pattern->context);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
}

static serac_status fail_pcre2(int code, serac_error *error)
{
    if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED)
        return fail_no_memory(error);
    PCRE2_UCHAR reason[120];
    pcre2_get_error_message(code, reason, sizeof reason);
    return fail(error, SERAC_UNSUPPORTED, "not supported: %s", (const char *)reason);
}

static serac_status name_pattern(const regex *pattern, serac_status status, serac_error *error)
{
    return error_prefix(error, status, "the regular expression '%.*s'", SLICE_ARGS(utf8_prefix(pattern->source, 200)));
}

static serac_status compile_regex(arena *arena, slice text, void **compiled, serac_error *error)
{
    regex *pattern = *compiled = arena_new(arena, regex, 1);
    TRY_ALLOC(pattern, error);
    pattern->source = text;
    buffer translated = {0};
    serac_status status = java_pattern_translate(arena, text, &translated, &pattern->groups, error);
    if (status == SERAC_OK) {
        int code;
        pattern->code = pcre2_compile(translated.data, translated.size, PCRE2_UTF, &code, &(PCRE2_SIZE){0}, NULL);
        status = pattern->code ? SERAC_OK : fail_pcre2(code, error);
    }
    buffer_free(&translated);
    TRY(name_pattern(pattern, status, error));
    TRY_ALLOC(pattern->match = pcre2_match_data_create_from_pattern(pattern->code, NULL), error);
    TRY_ALLOC(pattern->context = pcre2_match_context_create(NULL), error);
    pcre2_set_heap_limit(pattern->context, HEAP_KIBIBYTES);
    return SERAC_OK;
}

serac_status regex_start(const sql_row *row, size_t position, slice pattern, slice text, regex_search *search,
                         serac_error *error)
{
    static const sql_compiler compiler = {compile_regex, release_regex};
    void *compiled;
    TRY(sql_compile_argument(row, position, pattern, &compiler, &compiled, error));
    *search = (regex_search){compiled, text_from(text, 0)};
    return text_make_valid(row->arena, &search->text, error);
}

static serac_status match_from(regex_search *search, size_t start, uint32_t options, serac_error *error)
{
    regex *pattern = search->pattern;
    int code = pcre2_match(pattern->code, search->text.data, search->text.size, start, options | PCRE2_NO_UTF_CHECK,
                           pattern->match, pattern->context);
    search->is_found = code >= 0;
    if (code < 0)
        return code == PCRE2_ERROR_NOMATCH ? SERAC_OK : name_pattern(pattern, fail_pcre2(code, error), error);
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(pattern->match);
    search->start = offsets[0];
    search->end = offsets[1];
    return SERAC_OK;
}

/* After an empty match, Java takes no match that starts in the same place. The search still starts there at first,
 * because that is where \G must match. */
serac_status regex_find(regex_search *search, serac_error *error)
{
    regex *pattern = search->pattern;
    /* Where there can be no machine code, PCRE2 goes on interpreting. */
    if (++pattern->searches == SEARCHES_BEFORE_JIT && pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE) == 0) {
        pattern->stack = pcre2_jit_stack_create(32 << 10, JIT_STACK_BYTES, NULL);
        pcre2_jit_stack_assign(pattern->context, NULL, pattern->stack);
    }
    size_t from = search->end;
    bool was_empty = search->is_found && search->start == from;
    TRY(match_from(search, from, was_empty ? PCRE2_NOTEMPTY_ATSTART : 0, error));
    if (was_empty && search->is_found && search->start == from)
        return match_from(search, character_end(search->text, from), 0, error);
    return SERAC_OK;
}

const string_list *regex_groups(const regex_search *search)
{
    return &search->pattern->groups;
}

slice regex_group(const regex_search *search, size_t group)
{
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(search->pattern->match);
    return text_between(search->text, offsets[2 * group], offsets[2 * group + 1]);
}
