/* Records as the lines of a pipe or a file. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "ingest/source.h"

#define READ_BYTES ((size_t)1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct line_source {
    record_source base;
    int descriptor;
    buffer bytes;
    size_t start;    /* of the first line that was not given */
    size_t searched; /* no newline lies between `start` and here */
    int64_t line;
    bool ended;
} line_source;

/* Takes the next whole line, without the spaces and the carriage return at its end. */
static bool take_line(line_source *lines, slice *line)
{
    if (lines->start >= lines->bytes.size)
        return false;
    const uint8_t *newline = memchr(lines->bytes.data + lines->searched, '\n', lines->bytes.size - lines->searched);
    lines->searched = newline ? (size_t)(newline - lines->bytes.data) : lines->bytes.size;
    if (!newline && !lines->ended)
        return false;
    *line = slice_of(lines->bytes.data + lines->start, lines->searched - lines->start);
    lines->start = ++lines->searched;
    if (lines->line++ == 0 && slice_starts_with(*line, slice_from_string(BYTE_ORDER_MARK)))
        *line = slice_of(line->data + strlen(BYTE_ORDER_MARK), line->size - strlen(BYTE_ORDER_MARK));
    while (line->size > 0 && memchr(" \t\r", line->data[line->size - 1], 3))
        line->size--;
    return true;
}

static serac_status read_more(line_source *lines, int wait_ms, serac_error *error)
{
    lines->bytes.size -= lines->start;
    lines->searched -= lines->start;
    if (lines->start > 0)
        memmove(lines->bytes.data, lines->bytes.data + lines->start, lines->bytes.size);
    lines->start = 0;
    if (lines->bytes.size > LIMIT_RECORD_BYTES)
        return fail(error, SERAC_LIMIT, "line %" PRId64 " is longer than the limit of %zu bytes", lines->line + 1,
                    LIMIT_RECORD_BYTES);
    if (poll(&(struct pollfd){.fd = lines->descriptor, .events = POLLIN}, 1, wait_ms) <= 0)
        return SERAC_OK;
    TRY_ALLOC(buffer_reserve(&lines->bytes, READ_BYTES), error);
    ssize_t count = read(lines->descriptor, lines->bytes.data + lines->bytes.size, READ_BYTES);
    if (count < 0)
        return errno == EINTR || errno == EAGAIN ? SERAC_OK : fail_errno(error, errno, "cannot read the input");
    lines->bytes.size += (size_t)count;
    lines->ended = count == 0;
    return SERAC_OK;
}

static serac_status next_line(record_source *base, int wait_ms, source_record *record, source_event *event,
                              serac_error *error)
{
    line_source *lines = (line_source *)base;
    for (slice line; take_line(lines, &line);) {
        *record = (source_record){.value = line, .offset = lines->line};
        *event = SOURCE_RECORD;
        if (line.size > 0)
            return SERAC_OK;
    }
    *event = lines->ended ? SOURCE_ENDED : SOURCE_IDLE;
    return lines->ended ? SERAC_OK : read_more(lines, wait_ms, error);
}

static void close_lines(record_source *base)
{
    buffer_free(&((line_source *)base)->bytes);
    memory_free(base);
}

serac_status line_source_open(int descriptor, record_source **source, serac_error *error)
{
    line_source *lines = memory_new(line_source, 1);
    TRY_ALLOC(lines, error);
    *lines = (line_source){.base = {.next = next_line, .close = close_lines}, .descriptor = descriptor};
    *source = &lines->base;
    return SERAC_OK;
}
