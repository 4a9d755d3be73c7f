/* The two syntaxes look alike but differ in what ends a line, which letters ignore case, how classes nest and much
 * else. So no flag is passed on: each atom is written out with its meaning under the flags in force. */
#include "sql/functions/text/java_pattern.h"

#include "base/limits.h"
#include "sql/functions/text/characters.h"

#define END UINT32_MAX
#define QUOTED 0x40000000U /* marks a character between \Q and \E */

#define OTHER_LINE_ENDS "\\x85\\x{2028}\\x{2029}"
#define WORD "[\\p{L}\\p{Nd}\\p{Mn}_]"

/* In the order of their letters in FLAG_LETTERS. */
#define FLAG_LETTERS "idmsuxU"
enum {
    IGNORE_CASE = 1 << 0,
    UNIX_LINES = 1 << 1,
    MULTILINE = 1 << 2,
    DOT_ALL = 1 << 3,
    UNICODE_CASE = 1 << 4,
    COMMENTS = 1 << 5,
    UNICODE_CLASSES = 1 << 6,
};

typedef struct translator {
    arena *arena;
    const uint32_t *at; /* ends with END */
    buffer *out;
    string_list *groups;
    unsigned flags;
    int depth;
} translator;

/* One character, or a set of them. */
typedef struct member {
    uint32_t character;
    const char *set; /* what stands between a class's brackets, or NULL */
    bool is_negated;
    char scratch[80];
} member;

/* ---- Reading. */

static const uint32_t *read_characters(arena *arena, slice pattern)
{
    uint32_t *characters = arena_new(arena, uint32_t, pattern.size + 1);
    if (!characters)
        return NULL;
    uint32_t *end = characters;
    bool is_quoted = false;
    for (size_t at = 0; at < pattern.size;) {
        if (slice_starts_with(text_from(pattern, at), slice_from_string(is_quoted ? "\\E" : "\\Q"))) {
            is_quoted = !is_quoted;
            at += 2;
            continue;
        }
        *end++ = character_read(pattern, &at) | (is_quoted ? QUOTED : 0);
        if (end[-1] == '\\' && at < pattern.size)
            *end++ = character_read(pattern, &at);
    }
    *end = END;
    return characters;
}

static uint32_t peek(translator *in)
{
    while ((in->flags & COMMENTS) && is_one_of(*in->at, "# \t\n\v\f\r")) {
        if (*in->at++ != '#')
            continue;
        while (*in->at != END && *in->at != '\n' && *in->at != '\r')
            in->at++;
    }
    return *in->at;
}

static bool accept(translator *in, uint32_t character)
{
    bool is_next = peek(in) == character;
    in->at += is_next;
    return is_next;
}

/* Takes up to `most` digits, and gives how many. The number stops growing once it is too large for any use. */
static size_t take_digits(translator *in, int base, size_t most, uint64_t *number)
{
    size_t count = 0;
    *number = 0;
    for (int digit; count < most && (digit = character_hex_digit(peek(in))) >= 0 && digit < base; count++, in->at++)
        *number = MIN(*number * (uint64_t)base + (uint64_t)digit, UINT32_MAX);
    return count;
}

/* Takes ASCII letters, digits and any of `others`, and then `closing`. */
static serac_status take_name(translator *in, const char *others, char closing, const char **name, serac_error *error)
{
    buffer text = {0};
    for (; is_ascii_letter(*in->at) || is_one_of(*in->at, "0123456789") || is_one_of(*in->at, others); in->at++)
        buffer_append_byte(&text, (uint8_t)*in->at);
    TRY_ALLOC(*name = buffer_finish(&text, in->arena), error);
    if (!is_ascii_letter((uint8_t) * *name) || !accept(in, (uint32_t)closing))
        return fail(error, SERAC_INVALID, "a name must start with a letter and end with %c", closing);
    return SERAC_OK;
}

static serac_status read_property(translator *in, member *item, serac_error *error)
{
    char letter[] = {is_ascii_letter(*in->at) ? (char)*in->at : '\0', '\0'};
    const char *name = letter;
    if (accept(in, '{'))
        TRY(take_name(in, "_= -", '}', &name, error));
    else
        in->at += letter[0] != '\0';
    item->set = java_property_class(name, in->flags & UNICODE_CLASSES, in->flags & IGNORE_CASE, item->scratch);
    return item->set ? SERAC_OK : fail(error, SERAC_UNSUPPORTED, "the character property {%s} is not supported", name);
}

static bool read_code(translator *in, uint32_t kind, uint32_t *character)
{
    uint64_t code = 0;
    bool is_valid;
    if (kind == 'c') {
        is_valid = *in->at != END;
        code = is_valid ? (*in->at++ & ~QUOTED) ^ 64 : 0;
    } else if (kind == '0') {
        is_valid = take_digits(in, 8, *in->at <= '3' ? 3 : 2, &code);
    } else if (kind == 'x' && accept(in, '{')) {
        is_valid = take_digits(in, 16, SIZE_MAX, &code) && accept(in, '}') && code <= 0x10ffff;
    } else {
        size_t count = kind == 'x' ? 2 : 4;
        is_valid = take_digits(in, 16, count, &code) == count;
    }
    if (kind == 'u' && code >> 10 == 0xd800 >> 10 && in->at[0] == '\\' && in->at[1] == 'u') {
        translator ahead = *in;
        uint64_t low;
        ahead.at += 2;
        if (take_digits(&ahead, 16, 4, &low) == 4 && low >> 10 == 0xdc00 >> 10) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            *in = ahead;
        }
    }
    *character = (uint32_t)code;
    return is_valid;
}

/* Reads a character or an escape that means the same inside and outside a class. */
static serac_status read_member(translator *in, member *item, serac_error *error)
{
    static const char controls[] = "tnrfae";
    bool is_escape = *in->at == '\\';
    in->at += is_escape;
    if (*in->at == END)
        return fail(error, SERAC_INVALID, "%s", is_escape ? "it ends with a backslash" : "a [ is not closed");
    uint32_t letter = *in->at++;
    *item = (member){letter & ~QUOTED, .is_negated = !(letter & 0x20)};
    if (!is_escape || !(is_ascii_letter(letter) || is_one_of(letter, "0123456789")))
        return SERAC_OK;
    if (is_one_of(letter, controls)) {
        item->character = (uint8_t) "\t\n\r\f\a\x1b"[strchr(controls, (int)letter) - controls];
    } else if (is_one_of(letter, "dDsSwW") && (in->flags & UNICODE_CLASSES)) {
        const char *name = (letter | 0x20) == 'd' ? "IsDigit" : (letter | 0x20) == 's' ? "IsSpace" : "IsWord";
        item->set = java_property_class(name, true, false, item->scratch);
    } else if (is_one_of(letter, "dDsSwWhHvV")) {
        item->set = memcpy(item->scratch, (char[]){'\\', (char)(letter | 0x20), '\0'}, 3);
    } else if (is_one_of(letter, "pP")) {
        return read_property(in, item, error);
    } else if (letter == 'N') {
        return fail(error, SERAC_UNSUPPORTED, "characters by name, with \\N, are not supported");
    } else if (!is_one_of(letter, "c0xu") || !read_code(in, letter, &item->character)) {
        return fail(error, SERAC_INVALID, "the escape \\%c is unknown or malformed", (char)letter);
    }
    return SERAC_OK;
}

/* ---- Classes. */

static void emit(translator *in, const char *text)
{
    buffer_append_string(in->out, text);
}

static bool folds_unicode(const translator *in)
{
    return (in->flags & IGNORE_CASE) && (in->flags & UNICODE_CASE);
}

/* No text holds a surrogate, and PCRE2 lets no pattern name one. */
static void emit_range(translator *in, uint32_t first, uint32_t last)
{
    first = first >> 11 == 0xd800 >> 11 ? 0xe000 : first;
    last = last >> 11 == 0xd800 >> 11 ? 0xd7ff : last;
    if (first > last)
        emit(in, "\\p{Cs}");
    else
        buffer_printf(in->out, first == last ? "\\x{%x}" : "\\x{%x}-\\x{%x}", first, last);
    for (uint32_t a = 'A'; a <= 'a' && (in->flags & IGNORE_CASE); a += 0x20) {
        if (first <= a + 25 && last >= a)
            buffer_printf(in->out, "\\x{%x}-\\x{%x}", MAX(first, a) ^ 0x20, MIN(last, a + 25) ^ 0x20);
    }
}

/* Whether a set can stand among others between brackets. One escape is negated by its capital. */
static bool fits_in_brackets(const member *item)
{
    return !item->set || !item->is_negated ||
           (item->set[0] == '\\' && is_one_of((uint8_t)item->set[1], "dswhvp") && !strchr(item->set + 1, '\\'));
}

static void emit_inside(translator *in, const member *item, uint32_t last)
{
    if (!item->set)
        emit_range(in, item->character, last);
    else if (item->is_negated)
        buffer_printf(in->out, "\\%c%s", item->set[1] ^ 0x20, item->set + 2);
    else
        emit(in, item->set);
}

static void emit_alone(translator *in, const member *item, uint32_t last)
{
    if (item->set) {
        buffer_printf(in->out, "[%s%s]", item->is_negated ? "^" : "", item->set);
        return;
    }
    emit(in, folds_unicode(in) ? "(?i:[" : "[");
    emit_range(in, item->character, last);
    emit(in, folds_unicode(in) ? "])" : "]");
}

static serac_status read_range(translator *in, member *item, uint32_t *last, serac_error *error)
{
    TRY(read_member(in, item, error));
    *last = item->character;
    if (item->set || peek(in) != '-' || in->at[1] == '[' || in->at[1] == ']')
        return SERAC_OK;
    in->at++;
    peek(in);
    member end;
    TRY(read_member(in, &end, error));
    *last = end.character;
    return end.set || *last < item->character ? fail(error, SERAC_INVALID, "a range of characters is backwards")
                                              : SERAC_OK;
}

static bool at_intersection(translator *in)
{
    return peek(in) == '&' && in->at[1] == '&';
}

/* Most classes are one of PCRE2's. `*is_done` is false for the others. */
static serac_status translate_plain_class(translator *in, bool is_negated, bool *is_done, serac_error *error)
{
    emit(in, is_negated ? "[^" : "[");
    *is_done = false;
    do {
        member item;
        uint32_t last;
        if (folds_unicode(in) || peek(in) == '[' || at_intersection(in))
            return SERAC_OK;
        TRY(read_range(in, &item, &last, error));
        if (!fits_in_brackets(&item))
            return SERAC_OK;
        emit_inside(in, &item, last);
    } while (!accept(in, ']'));
    emit(in, "]");
    *is_done = true;
    return SERAC_OK;
}

/* The others become any one character, after a lookahead for each side of && that has its members as alternatives. */
static serac_status translate_class(translator *in, serac_error *error)
{
    bool is_negated = *in->at == '^';
    in->at += is_negated;
    const uint32_t *first = in->at;
    size_t start = in->out->size;
    bool is_done;
    TRY(translate_plain_class(in, is_negated, &is_done, error));
    if (is_done)
        return SERAC_OK;
    if (++in->depth > LIMIT_NESTING)
        return fail(error, SERAC_INVALID, "it is nested more than %d levels deep", LIMIT_NESTING);
    in->at = first;
    in->out->size = start;
    emit(in, is_negated ? "(?:(?!(?=" : "(?:(?=(?=");
    size_t members = 0;
    do {
        if (at_intersection(in)) {
            in->at += 2;
            if (members == 0 || peek(in) == ']' || peek(in) == '&')
                return fail(error, SERAC_UNSUPPORTED, "&& without a class on each side is not supported");
            emit(in, ")(?=");
            members = 0;
        }
        emit(in, members++ ? "|" : "");
        if (accept(in, '[')) {
            TRY(translate_class(in, error));
        } else {
            member item;
            uint32_t last;
            TRY(read_range(in, &item, &last, error));
            emit_alone(in, &item, last);
        }
    } while (!accept(in, ']'));
    emit(in, "))(?s:.))");
    in->depth--;
    return SERAC_OK;
}

/* ---- Atoms. */

static const char *line_start(unsigned flags)
{
    if (!(flags & MULTILINE))
        return "(?:\\A)";
    return flags & UNIX_LINES ? "(?:(?<![^\\n])(?!\\z))"
                              : "(?:(?:\\A|(?<=[\\n" OTHER_LINE_ENDS "])|(?<=\\r)(?!\\n))(?!\\z))";
}

static const char *line_end(unsigned flags)
{
    if (flags & UNIX_LINES)
        return flags & MULTILINE ? "(?![^\\n])" : "(?=\\n?\\z)";
    return flags & MULTILINE ? "(?=\\z|(?<!\\r)\\n|[\\r" OTHER_LINE_ENDS "])"
                             : "(?=(?:\\r\\n|(?<!\\r)\\n|[\\r" OTHER_LINE_ENDS "])?\\z)";
}

static size_t find_group(const translator *in, const char *name)
{
    for (size_t i = 0; i < in->groups->count; i++) {
        if (text_equal(in->groups->items[i], name))
            return i + 1;
    }
    return 0;
}

/* A further digit belongs to the number only while there is a group of that number. */
static serac_status translate_reference(translator *in, uint32_t first, serac_error *error)
{
    size_t group = first - '0';
    if (first == 'k') {
        const char *name = "";
        if (accept(in, '<'))
            TRY(take_name(in, "", '>', &name, error));
        if (!(group = find_group(in, name)))
            return fail(error, SERAC_INVALID, "there is no group <%s>", name);
    }
    while (first != 'k' && is_one_of(peek(in), "0123456789") && group * 10 + *in->at - '0' <= in->groups->count)
        group = group * 10 + *in->at++ - '0';
    buffer_printf(in->out, "(?%s:\\g{%zu})", in->flags & IGNORE_CASE ? "i" : "", group);
    return SERAC_OK;
}

/* The escapes that only stand outside a class. */
static serac_status translate_escape(translator *in, uint32_t letter, serac_error *error)
{
    if (letter == 'b' && in->at[0] == '{' && in->at[1] == 'g')
        return fail(error, SERAC_UNSUPPORTED, "\\b{g} is not supported");
    if (letter == 'b')
        emit(in, "(?:(?<=" WORD ")(?!" WORD ")|(?<!" WORD ")(?=" WORD "))");
    else if (letter == 'B')
        emit(in, "(?:(?<=" WORD ")(?=" WORD ")|(?<!" WORD ")(?!" WORD "))");
    else if (letter == 'Z')
        emit(in, line_end(in->flags & ~(unsigned)MULTILINE));
    else if (letter == 'R')
        emit(in, "(?:\\r\\n|\\v)");
    else if (is_ascii_letter(letter) && letter != 'k')
        buffer_printf(in->out, "(?:\\%c)", (char)letter);
    else
        return translate_reference(in, letter, error);
    return SERAC_OK;
}

static serac_status translate_sequence(translator *in, serac_error *error);

static void read_flags(translator *in)
{
    for (bool sets = true; is_one_of(peek(in), sets ? FLAG_LETTERS "-" : FLAG_LETTERS); in->at++) {
        const char *letter = strchr(FLAG_LETTERS, (int)*in->at);
        unsigned flags = letter ? 1U << (strlen(FLAG_LETTERS) - strlen(letter)) : 0;
        flags |= flags == UNICODE_CLASSES ? UNICODE_CASE : 0;
        sets &= letter != NULL;
        in->flags = sets ? in->flags | flags : in->flags & ~flags;
    }
}

/* `*is_atom` becomes false for one that only sets flags, which last to the end of the enclosing group. */
static serac_status translate_group(translator *in, bool *is_atom, serac_error *error)
{
    unsigned outer_flags = in->flags;
    bool is_special = accept(in, '?');
    bool has_angle = is_special && accept(in, '<');
    if (is_special && is_one_of(*in->at, has_angle ? "=!" : "=!>:")) {
        buffer_printf(in->out, "(?%s%c", has_angle ? "<" : "", (char)*in->at++);
    } else if (is_special && !has_angle) {
        read_flags(in);
        *is_atom = !accept(in, ')');
        if (!*is_atom)
            return SERAC_OK;
        if (!accept(in, ':'))
            return fail(error, SERAC_INVALID, "a group starts with an unknown flag");
        emit(in, "(?:");
    } else {
        const char *name = NULL;
        if (has_angle)
            TRY(take_name(in, "", '>', &name, error));
        if (name && find_group(in, name))
            return fail(error, SERAC_INVALID, "there are two groups <%s>", name);
        TRY_ALLOC(list_push(in->arena, in->groups, name), error);
        emit(in, "(");
    }
    if (++in->depth > LIMIT_NESTING)
        return fail(error, SERAC_INVALID, "it is nested more than %d levels deep", LIMIT_NESTING);
    TRY(translate_sequence(in, error));
    if (!accept(in, ')'))
        return fail(error, SERAC_INVALID, "a ( is not closed");
    emit(in, ")");
    in->depth--;
    in->flags = outer_flags;
    return SERAC_OK;
}

static serac_status translate_atom(translator *in, bool *is_atom, serac_error *error)
{
    if (accept(in, '('))
        return translate_group(in, is_atom, error);
    if (accept(in, '['))
        return translate_class(in, error);
    if (is_one_of(*in->at, "*+?"))
        return fail(error, SERAC_INVALID, "there is nothing for %c to repeat", (char)*in->at);
    if (*in->at == '\\' && is_one_of(in->at[1], "AGzZbBRXk123456789")) {
        in->at += 2;
        return translate_escape(in, in->at[-1], error);
    }
    if (*in->at == '{') {
        emit(in, "(?:)");
    } else if (accept(in, '^')) {
        emit(in, line_start(in->flags));
    } else if (accept(in, '$')) {
        emit(in, line_end(in->flags));
    } else if (accept(in, '.')) {
        emit(in, in->flags & DOT_ALL ? "(?s:.)" : in->flags & UNIX_LINES ? "[^\\n]" : "[^\\n\\r" OTHER_LINE_ENDS "]");
    } else {
        member item;
        TRY(read_member(in, &item, error));
        emit_alone(in, &item, item.character);
    }
    return SERAC_OK;
}

static serac_status translate_quantifier(translator *in, serac_error *error)
{
    if (accept(in, '{')) {
        uint64_t least;
        uint64_t most;
        bool has_least = take_digits(in, 10, SIZE_MAX, &least);
        bool has_comma = accept(in, ',');
        bool has_most = take_digits(in, 10, SIZE_MAX, &most);
        if (!has_least || !accept(in, '}') || (has_most && most < least))
            return fail(error, SERAC_INVALID, "a { must start a count such as {2} or {2,5}");
        buffer_printf(in->out, "{%" PRIu64 "%s", least, has_comma ? "," : "");
        if (has_most)
            buffer_printf(in->out, "%" PRIu64, most);
        emit(in, "}");
    } else if (is_one_of(*in->at, "*+?")) {
        buffer_append_byte(in->out, (uint8_t)*in->at++);
    } else {
        return SERAC_OK;
    }
    if (is_one_of(peek(in), "+?"))
        buffer_append_byte(in->out, (uint8_t)*in->at++);
    return SERAC_OK;
}

static serac_status translate_sequence(translator *in, serac_error *error)
{
    while (peek(in) != END && *in->at != ')') {
        bool is_atom = !accept(in, '|');
        if (is_atom)
            TRY(translate_atom(in, &is_atom, error));
        else
            emit(in, "|");
        if (is_atom)
            TRY(translate_quantifier(in, error));
    }
    return SERAC_OK;
}

serac_status java_pattern_translate(arena *arena, slice pattern, buffer *out, string_list *groups, serac_error *error)
{
    translator in = {arena, read_characters(arena, pattern), out, groups};
    TRY_ALLOC(in.at && buffer_reserve(out, pattern.size), error);
    TRY(translate_sequence(&in, error));
    return *in.at == END ? buffer_check(out, error) : fail(error, SERAC_INVALID, "a ) closes nothing");
}
