/* The functions on URLs. A URL is read by RFC 2396, as java.net.URI reads it. */
#include <arpa/inet.h>
#include <utf8proc.h>

#include "sql/functions/text/characters.h"
#include "sql/functions/text/regex.h"

/* What each part may hold beside letters, digits, escapes and printable characters beyond ASCII. */
#define UNRESERVED "_-!.~'()*"
#define IN_USER UNRESERVED ";:&=+$,"
#define IN_AUTHORITY IN_USER "@"
#define IN_PATH IN_AUTHORITY "/"
#define IN_QUERY IN_PATH "?[]"

/* A part that the URL lacks has no data. */
typedef struct url {
    slice scheme;
    slice authority;
    slice user;
    slice host;
    slice path;
    slice query;
    slice fragment;
    slice file; /* the path and the query */
} url;

static bool is_alphanumeric(uint32_t character)
{
    return is_ascii_letter(character) || (character >= '0' && character <= '9');
}

static size_t find_any(slice text, const char *bytes)
{
    size_t at = 0;
    while (at < text.size && !is_one_of(text.data[at], bytes))
        at++;
    return at;
}

/* Removes from `text` its first `separator` and all that follows, and gives what follows. */
static slice cut_after(slice *text, const char *separator)
{
    size_t at = find_any(*text, separator);
    slice tail = at < text->size ? text_from(*text, at + 1) : (slice){0};
    text->size = at;
    return tail;
}

static bool has_escape_at(slice text, size_t at)
{
    return text.size - at >= 3 && text.data[at] == '%' && character_hex_digit(text.data[at + 1]) >= 0 &&
           character_hex_digit(text.data[at + 2]) >= 0;
}

static bool holds_only(slice text, const char *marks)
{
    for (size_t at = 0; at < text.size;) {
        bool is_escape = has_escape_at(text, at);
        uint32_t character = character_read(text, &at);
        utf8proc_category_t category = utf8proc_category((int32_t)character);
        bool is_other = character >= 0x80 && (category < UTF8PROC_CATEGORY_ZS || category > UTF8PROC_CATEGORY_CC);
        if (!is_escape && !is_other && !is_alphanumeric(character) && !is_one_of(character, marks))
            return false;
    }
    return true;
}

/* Letters, digits and `marks`, none of which comes first. */
static bool is_plain(slice text, const char *marks)
{
    for (size_t i = 0; i < text.size; i++) {
        if (!is_alphanumeric(text.data[i]) && (i == 0 || !is_one_of(text.data[i], marks)))
            return false;
    }
    return text.size > 0;
}

static bool is_number_up_to(slice text, int64_t largest)
{
    int64_t number;
    return text.size && text_is_digit(text.data[0]) && text_to_integer(text, &number) && number <= largest;
}

static bool is_ipv6_address(slice host)
{
    slice scope = cut_after(&host, "%");
    char text[INET6_ADDRSTRLEN] = "";
    memcpy(text, host.data, MIN(host.size, sizeof text - 1));
    return host.size == strlen(text) && inet_pton(AF_INET6, text, &(struct in6_addr){0}) == 1 &&
           (!scope.data || is_plain(scope, "_."));
}

/* An IPv4 address, or labels of which the last starts with a letter unless it is the only one. */
static bool is_host(slice host)
{
    size_t labels = 0;
    size_t octets = 0;
    slice label = {0};
    slice rest = host;
    for (; rest.size; labels++) {
        label = rest;
        rest = cut_after(&label, ".");
        if (!is_plain(label, "-") || label.data[label.size - 1] == '-')
            return false;
        octets += is_number_up_to(label, 255);
    }
    return labels == 1 || (labels == 4 && octets == 4 && !rest.data) || (labels && is_ascii_letter(label.data[0]));
}

/* An authority that is not user@host:port may still be valid, but then has neither a user nor a host. */
static bool parse_authority(url *parts)
{
    slice user = parts->authority;
    slice host = cut_after(&user, "@");
    if (!host.data) {
        host = user;
        user = (slice){0};
    }
    bool is_bracketed = host.size && host.data[0] == '[';
    slice after = text_from(host, is_bracketed ? find_any(host, "]") : 0);
    slice port = cut_after(&after, ":");
    host.size -= port.data ? port.size + 1 : 0;
    bool has_host =
        is_bracketed ? after.size == 1 && is_ipv6_address(text_between(host, 1, host.size - 1)) : is_host(host);
    if (!has_host || !holds_only(user, IN_USER) || (port.size && !is_number_up_to(port, INT32_MAX)))
        return holds_only(parts->authority, IN_AUTHORITY);
    parts->user = user;
    parts->host = host;
    return true;
}

static bool parse_url(slice text, url *parts)
{
    *parts = (url){.fragment = cut_after(&text, "#")};
    if (!holds_only(parts->fragment, IN_QUERY))
        return false;
    size_t colon = find_any(text, ":/?");
    if (colon < text.size && text.data[colon] == ':') {
        parts->scheme = text_between(text, 0, colon);
        text = text_from(text, colon + 1);
        if (!is_plain(parts->scheme, "+-.") || !is_ascii_letter(parts->scheme.data[0]) || text.size == 0)
            return false;
        if (text.data[0] != '/')
            return holds_only(text, IN_QUERY);
    }
    if (slice_starts_with(text, slice_from_string("//"))) {
        text = text_from(text, 2);
        size_t end = find_any(text, "/?");
        if (end)
            parts->authority = text_between(text, 0, end);
        if (end ? !parse_authority(parts) : text.size == 0 && !parts->fragment.data)
            return false;
        text = text_from(text, end);
    }
    parts->path = parts->file = text;
    parts->query = cut_after(&parts->path, "?");
    return holds_only(parts->path, IN_PATH) && holds_only(parts->query, IN_QUERY);
}

/* Spark makes the key part of a regular expression. */
static serac_status find_parameter(const sql_row *row, slice query, slice key, value *result, serac_error *error)
{
    buffer_append_string(row->text, "(&|^)");
    append_slice(row->text, key);
    buffer_append_string(row->text, "=([^&]*)");
    TRY(buffer_check(row->text, error));
    regex_search search;
    TRY(regex_start(row, 2, buffer_slice(row->text), query, &search, error));
    TRY(regex_find(&search, error));
    if (search.is_found && regex_groups(&search)->count >= 2)
        *result = VALUE_BYTES(regex_group(&search, 2));
    return SERAC_OK;
}

static serac_status url_part(const sql_row *row, const value *args, value *result, serac_error *error)
{
    bool has_key = row->call->count == 3;
    if (has_key && !slice_equal(args[1].bytes, slice_from_string("QUERY")))
        return SERAC_OK;
    url parts;
    if (!parse_url(text_from(args[0].bytes, 0), &parts)) {
        if (row->call->option)
            return SERAC_OK;
        return fail(error, SERAC_INVALID, "'%.*s' is not a valid URL; try_parse_url gives NULL for such text",
                    SLICE_ARGS(utf8_prefix(args[0].bytes, 200)));
    }
    if (has_key)
        return parts.query.data ? find_parameter(row, parts.query, args[2].bytes, result, error) : SERAC_OK;
    const struct {
        const char *name;
        slice text;
    } named[] = {
        {"HOST", parts.host},       {"PATH", parts.path}, {"QUERY", parts.query},         {"REF", parts.fragment},
        {"PROTOCOL", parts.scheme}, {"FILE", parts.file}, {"AUTHORITY", parts.authority}, {"USERINFO", parts.user},
    };
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (named[i].text.data && slice_equal(args[1].bytes, slice_from_string(named[i].name)))
            *result = VALUE_BYTES(named[i].text);
    }
    return SERAC_OK;
}

/* ---- The encoding of HTML's forms. */

static serac_status encode_form(const sql_row *row, const value *args, value *result, serac_error *error)
{
    slice text = args[0].bytes;
    TRY(text_make_valid(row->arena, &text, error));
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (is_alphanumeric(byte) || is_one_of(byte, ".-*_ "))
            buffer_append_byte(row->text, byte == ' ' ? '+' : byte);
        else
            buffer_append(row->text, (char[]){'%', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]}, 3);
    }
    return sql_return_text(row, result);
}

static serac_status decode_form(const sql_row *row, const value *args, value *result, serac_error *error)
{
    slice text = args[0].bytes;
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] != '%') {
            buffer_append_byte(row->text, text.data[at] == '+' ? ' ' : text.data[at]);
        } else if (has_escape_at(text, at)) {
            text_decode_hex(row->text, text_between(text, at + 1, at + 3));
            at += 2;
        } else {
            return fail(error, SERAC_INVALID, "a %% in '%.*s' is not followed by two hexadecimal digits",
                        SLICE_ARGS(utf8_prefix(text, 200)));
        }
    }
    sql_return_text(row, result);
    return text_make_valid(row->arena, &result->bytes, error);
}

const sql_function sql_url_functions[] = {
    {"parse_url", "string, string, string? -> string", .kernel = url_part, .resolve = sql_keeps_compiled},
    {"try_parse_url", "string, string, string? -> string", .kernel = url_part, .resolve = sql_keeps_compiled,
     .option = true},
    {"url_encode", "string -> string", .kernel = encode_form},
    {"url_decode", "string -> string", .kernel = decode_form},
    {"try_url_decode", "string -> string", .kernel = decode_form, .flags = SQL_TRIES},
    {0},
};
