#include "net/url.h"

#include "base/text.h"

url_parts url_split(const char *url)
{
    const char *separator = strstr(url, "://");
    const char *host = separator ? separator + strlen("://") : url;
    const char *path = host + strcspn(host, "/?#");
    for (const char *at = host; at < path; at++) {
        if (*at == '@')
            host = at + 1;
    }
    url_parts parts = {slice_of(url, (size_t)(path - url)), slice_of(host, (size_t)(path - host)),
                       slice_of(path, strcspn(path, "?#")), slice_from_string("")};
    const char *query = path + parts.path.size;
    if (*query == '?')
        parts.query = slice_of(query + 1, strcspn(query + 1, "#"));
    return parts;
}

slice url_trimmed(const char *url)
{
    size_t length = strlen(url);
    while (length && url[length - 1] == '/')
        length--;
    return slice_of(url, length);
}

static void append_escaped(buffer *out, slice text, const char *kept)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        bool is_letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
        if (is_letter || (byte >= '0' && byte <= '9') || (byte && strchr(kept, byte)))
            buffer_append_byte(out, byte);
        else
            buffer_printf(out, "%%%02X", byte);
    }
}

void url_append_encoded(buffer *out, slice text)
{
    append_escaped(out, text, "-._~");
}

void url_append_path(buffer *out, const char *path)
{
    append_escaped(out, slice_from_string(path), "-._~/");
}

static void append_pair(buffer *out, const char *key, const char *value)
{
    url_append_encoded(out, slice_from_string(key));
    buffer_append_byte(out, '=');
    url_append_encoded(out, slice_from_string(value));
}

void url_append_query(buffer *out, const char *key, const char *value)
{
    if (!value)
        return;
    buffer_append_byte(out, out->size && memchr(out->data, '?', out->size) ? '&' : '?');
    append_pair(out, key, value);
}

char *url_decode(arena *arena, slice text)
{
    buffer out = {0};
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '%' && i + 2 < text.size && text_decode_hex(&out, slice_of(text.data + i + 1, 2)))
            i += 2;
        else
            buffer_append_byte(&out, text.data[i]);
    }
    return buffer_finish(&out, arena);
}

bool url_parse_query(arena *arena, slice query, properties *pairs)
{
    char *text = arena_string(arena, query);
    if (!text)
        return false;
    char *rest;
    for (char *pair = strtok_r(text, "&", &rest); pair; pair = strtok_r(NULL, "&", &rest)) {
        size_t key_size = strcspn(pair, "=");
        property decoded = {url_decode(arena, slice_of(pair, key_size)),
                            url_decode(arena, slice_from_string(pair + key_size + (pair[key_size] == '=')))};
        if (!decoded.key || !decoded.value || !list_push(arena, pairs, decoded))
            return false;
    }
    return true;
}

char *url_encode_form(arena *arena, const property *pairs, size_t count)
{
    buffer out = {0};
    for (size_t i = 0; i < count; i++) {
        if (!pairs[i].value)
            continue;
        buffer_append_string(&out, out.size ? "&" : "");
        append_pair(&out, pairs[i].key, pairs[i].value);
    }
    return buffer_finish(&out, arena);
}
