#include "text/json_syntax.h"

#include "text/byte_scan.h"
#include "text/json_tape.h"

#define SAMPLE_RECORDS 100

bool json_starts_records(slice text)
{
    const uint8_t *first = json_skip_spaces(text.data);
    if (*first != '{' && *first != '[')
        return false;
    uint8_t second = *json_skip_spaces(first + 1);
    return *first == '{' ? second == '"' || second == '}' : second == '{' || second == ']';
}

serac_status json_has_lines(slice sample, bool *has_lines, serac_error *error)
{
    json_tape tape = {0};
    arena scratch = {0};
    const uint8_t *end = sample.data + sample.size;
    const uint8_t *at = json_skip_spaces(sample.data);
    serac_status status = SERAC_OK;
    *has_lines = *at != '[' || !json_starts_records(sample);
    for (size_t i = 0; *has_lines && at < end && i < SAMPLE_RECORDS && status != SERAC_NO_MEMORY; i++) {
        const uint8_t *line_end = scan_to(at, end, '\n', '\n');
        const uint8_t *after = at;
        tape.nodes.count = 0;
        status = *at == '{' ? tape_append(&tape, &scratch, &after, NULL) : SERAC_INVALID;
        /* A first record that is longer than the sample is sound as far as it goes. */
        if (status == SERAC_OK)
            *has_lines = at + tape.nodes.items->text.size <= line_end;
        else if (i == 0 && after == end)
            *has_lines = json_skip_spaces(line_end) == end;
        at = status == SERAC_OK ? after : json_skip_spaces(line_end);
    }
    tape_free(&tape);
    arena_free(&scratch);
    return status == SERAC_NO_MEMORY ? fail_no_memory(error) : SERAC_OK;
}

/* The closing quote of a string, or `end`. */
static const uint8_t *skip_string(const uint8_t *at, const uint8_t *end)
{
    while ((at = scan_to(at, end, '"', '\\')) < end && *at == '\\')
        at += 2;
    return at;
}

size_t json_whole_records(slice text, bool *in_array)
{
    const uint8_t *end = text.data + text.size;
    size_t size = 0;
    size_t depth = 0; /* inside a record */
    bool is_inside = *in_array;
    for (const uint8_t *at = text.data; at < end; at++) {
        if (*at == '"') {
            at = skip_string(at + 1, end);
        } else if (*at == '[' && depth == 0 && !is_inside) {
            is_inside = true;
        } else if (*at == '[' || *at == '{') {
            depth++;
        } else if (*at == ']' || *at == '}') {
            is_inside &= depth > 0;
            depth -= depth > 0;
            if (depth > 0)
                continue;
            size = (size_t)(at + 1 - text.data);
            *in_array = is_inside;
        }
    }
    return size;
}
