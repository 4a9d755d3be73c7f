#include "replicate/log_stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "replicate/values.h"

/* The server writes each change by itself. A pause gathers many for one read, and spares it waking this thread. */
#define GATHER_NANOS 500000

short_text log_position_text(log_position position)
{
    short_text out;
    snprintf(out.text, sizeof out.text, "%X/%X", (unsigned)(position >> 32), (unsigned)position);
    return out;
}

log_position log_position_parse(const char *text)
{
    char *end = NULL;
    uint64_t high = text ? strtoull(text, &end, 16) : 0;
    return end && *end == '/' ? high << 32 | strtoull(end + 1, NULL, 16) : 0;
}

serac_status log_start(source_connection *connection, const char *slot, serac_error *error)
{
    return source_run(connection, error,
                      "START_REPLICATION SLOT \"%s\" LOGICAL 0/0 (proto_version '1', publication_names '\"%s\"')", slot,
                      slot);
}

static bool read_position(cursor *in, log_position *position)
{
    int64_t number;
    bool whole = cursor_big_endian(in, 8, &number);
    *position = (log_position)number;
    return whole;
}

bool log_read_oid(cursor *body, int64_t *oid)
{
    bool whole = cursor_big_endian(body, 4, oid);
    *oid = (uint32_t)*oid;
    return whole;
}

/*   k | position | clock | reply
 *   w | start | end | clock | B | commit's start | ...
 *                           | C | flags | commit's start | commit's end | ...
 *                           | T | count | flags | oid...
 *                           | R, I, U or D | oid | ...                         */
static bool read_event(cursor *in, log_event *event)
{
    uint8_t letter;
    if (!cursor_read(in, &letter, 1) || (letter == 'w' && !(cursor_skip(in, 24) && cursor_read(in, &letter, 1))))
        return false;
    event->kind = letter;
    switch (event->kind) {
    case LOG_KEEPALIVE:
    case LOG_BEGIN:
        return read_position(in, &event->position);
    case LOG_COMMIT:
        return cursor_skip(in, 9) && read_position(in, &event->position);
    case LOG_TRUNCATE:
        return cursor_skip(in, 5);
    default:
        return log_read_oid(in, &event->oid);
    }
}

static serac_status fail_malformed(serac_error *error)
{
    return fail(error, SERAC_CORRUPT, "PostgreSQL sent a malformed replication message");
}

serac_status log_next(source_connection *connection, log_event *event, serac_error *error)
{
    source_arrival arrival;
    event->kind = LOG_NOTHING;
    TRY(source_receive(connection, &event->body, &arrival, error));
    if (arrival == ARRIVED_END)
        return fail(error, SERAC_IO, "PostgreSQL ended the replication stream");
    if (arrival == ARRIVED_MESSAGE)
        return read_event(&event->body, event) ? SERAC_OK : fail_malformed(error);
    nanosleep(&(struct timespec){.tv_nsec = GATHER_NANOS}, NULL);
    return source_wait(connection, error);
}

/*   r | written | flushed | applied | clock | reply   */
serac_status log_confirm(source_connection *connection, log_position position, serac_error *error)
{
    uint8_t message[34] = {'r', [33] = 1};
    uint64_t swapped = __builtin_bswap64(position);
    for (size_t i = 0; i < 3; i++)
        memcpy(message + 1 + i * sizeof swapped, &swapped, sizeof swapped);
    return source_send(connection, slice_of(message, sizeof message), error);
}

static const char *read_name(cursor *in)
{
    const char *name = (const char *)in->at;
    const uint8_t *end = in->at < in->end ? memchr(in->at, 0, cursor_remaining(in)) : NULL;
    in->at = end ? end + 1 : in->end;
    return end ? name : "";
}

/*   schema | name | identity | count | (is in the identity | name | type | modifier)...   */
bool log_relation_matches(cursor body, const source_table *table)
{
    uint8_t identity;
    int64_t count;
    read_name(&body);
    read_name(&body);
    if (!cursor_read(&body, &identity, 1) || !cursor_big_endian(&body, 2, &count) ||
        (size_t)count != table->columns.count || (!table->has_key && identity != 'f'))
        return false;
    for (size_t i = 0; i < table->columns.count; i++) {
        const source_column *column = &table->columns.items[i];
        uint8_t in_identity;
        int64_t type;
        int64_t modifier;
        if (!cursor_read(&body, &in_identity, 1) || strcmp(read_name(&body), column->name) != 0 ||
            !log_read_oid(&body, &type) || !cursor_big_endian(&body, 4, &modifier) || type != column->declared ||
            modifier != column->modifier || (identity != 'f' && (in_identity & 1) != column->is_key))
            return false;
    }
    return true;
}

/*   K, O or N | count | (n for null, u for unchanged, or t | size | text)...   */
serac_status log_read_row(arena *arena, cursor *body, const source_table *table, value *cells, bool *unchanged,
                          serac_error *error)
{
    int64_t count;
    if (!cursor_skip(body, 1) || !cursor_big_endian(body, 2, &count) || (size_t)count != table->columns.count)
        return fail_malformed(error);
    for (size_t i = 0; i < table->columns.count; i++) {
        const source_column *column = &table->columns.items[i];
        uint8_t kind;
        int64_t size;
        slice text;
        if (!cursor_read(body, &kind, 1))
            return fail_malformed(error);
        unchanged[i] = kind == 'u';
        cells[i] = VALUE_NULL;
        if (kind == 'n' || kind == 'u')
            continue;
        if (kind != 't' || !cursor_big_endian(body, 4, &size) || !cursor_take(body, (uint64_t)size, &text))
            return fail_malformed(error);
        serac_status status = source_read_text(arena, column->type, text, &cells[i], error);
        if (status != SERAC_OK)
            return error_prefix(error, status, "column %s", column->name);
    }
    return SERAC_OK;
}
