/* A ticket is a random UUID, which no value of the user's can foresee, and then the value's offset and size in hex. */
#include "sql/dml/parked_values.h"

#include <stdlib.h>

#include "arrow/batch_size.h"
#include "arrow/select.h"
#include "base/memory.h"
#include "base/random.h"
#include "io/spill.h"
#include "sql/lower/lower.h"

#define LONG_VALUE "4096"
#define MARK_SIZE (UUID_TEXT_SIZE - 1)
#define NUMBER_SIZE 16
#define TICKET_SIZE (MARK_SIZE + 2 * NUMBER_SIZE)

typedef struct parked_values {
    serac_context *context;
    char mark[UUID_TEXT_SIZE];
    pthread_mutex_t lock; /* over the creation of `spill` */
    spill_file *spill;
} parked_values;

/* ---- Which columns are only carried. */

static bool mentions(const sql_expr *expr, const sql_expr *column)
{
    if (!expr || !expr->holds)
        return false;
    if (expr->holds & HOLDS_SUBQUERY || (expr->kind == EXPR_COLUMN && expr->column == column->column))
        return true;
    for (size_t i = 0; i < expr->count; i++)
        if (mentions(expr->args[i], column))
            return true;
    return false;
}

static bool copies_column(const assignment *given)
{
    return given->expr && given->expr->kind == EXPR_COLUMN && !given->column->parent &&
           type_equal(given->expr->type, given->column->field->type);
}

static bool is_only_carried(const row_statement *change, const sql_expr *column)
{
    if ((column->type->kind != TYPE_STRING && column->type->kind != TYPE_BINARY) || mentions(change->test, column))
        return false;
    for (size_t i = 0; i < change->clauses.count; i++) {
        const row_clause *clause = &change->clauses.items[i];
        if (mentions(clause->test, column))
            return false;
        for (size_t k = 0; k < clause->assignments.count; k++)
            if (!copies_column(&clause->assignments.items[k]) && mentions(clause->assignments.items[k].expr, column))
                return false;
    }
    return true;
}

/* ---- Parking. */

static serac_status park(const sql_row *row, const value *args, value *result, serac_error *error)
{
    parked_values *parked = (parked_values *)row->call->state;
    pthread_mutex_lock(&parked->lock);
    serac_status status = parked->spill ? SERAC_OK : spill_create(parked->context, &parked->spill, error);
    pthread_mutex_unlock(&parked->lock);
    TRY(status);
    int64_t offset;
    TRY(spill_write(parked->spill, args[0].bytes, &offset, error));
    buffer_printf(row->text, "%s%0*" PRIx64 "%0*zx", parked->mark, NUMBER_SIZE, (uint64_t)offset, NUMBER_SIZE,
                  args[0].bytes.size);
    return sql_return_text(row, result);
}

static void free_parked(void *resource)
{
    parked_values *parked = resource;
    spill_close(parked->spill);
    pthread_mutex_destroy(&parked->lock);
    memory_free(parked);
}

static serac_status start_parking(row_statement *change, sql_builder *in, serac_error *error)
{
    parked_values *parked = memory_new(parked_values, 1);
    TRY_ALLOC(parked, error);
    *parked = (parked_values){change->statement->context, .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(sql_release_later(in, free_parked, parked, error));
    change->parked = parked;
    return random_uuid(parked->mark, error);
}

static serac_status append_parked(row_statement *change, const sql_expr *column, sql_query *query, serac_error *error)
{
    sql_builder in = sql_builder_at(change->analyzer, change->statement->first->start);
    if (!change->parked)
        TRY(start_parking(change, &in, error));
    const sql_expr *args[2] = {column};
    sql_expr call = {.type = column->type, .args = args, .count = 1, .name = "park", .kernel = park};
    call.state = change->parked;
    TRY(sql_build_call(&in, &call, &args[1], error));
    buffer_printf(&query->text, "CASE WHEN %s(", column->type->kind == TYPE_STRING ? "strlen" : "octet_length");
    sql_lower_column(&query->text, column);
    buffer_append_string(&query->text, ") > " LONG_VALUE " THEN ");
    TRY(sql_lower_expression(query, args[1], error));
    buffer_append_string(&query->text, " ELSE ");
    sql_lower_column(&query->text, column);
    buffer_append_string(&query->text, " END AS ");
    sql_lower_column(&query->text, column);
    return SERAC_OK;
}

serac_status merge_append_parking(row_statement *change, const sql_outputs *columns, bool reads_all, sql_query *query,
                                  serac_error *error)
{
    bool is_first = true;
    for (const sql_output *output = columns->items; output < columns->items + columns->count; output++) {
        bool is_read = reads_all || (output->expr->column->is_used && !output->is_hidden);
        if (!is_read || !is_only_carried(change, output->expr))
            continue;
        buffer_append_string(&query->text, is_first ? " REPLACE (" : ", ");
        TRY(append_parked(change, output->expr, query, error));
        is_first = false;
    }
    if (!is_first)
        buffer_append_byte(&query->text, ')');
    return SERAC_OK;
}

/* ---- Restoring. */

/* Where a row's value is: in the spill file when `offset` is not negative, and else in the column. */
typedef struct value_place {
    int64_t offset;
    size_t size;
} value_place;

static uint64_t read_number(const uint8_t *digits)
{
    char text[NUMBER_SIZE + 1] = {0};
    return strtoull(memcpy(text, digits, NUMBER_SIZE), NULL, 16);
}

static value_place find_value(const parked_values *parked, const vector *column, size_t row)
{
    slice bytes =
        column->layout != LAYOUT_BYTES || vector_is_null(column, row) ? (slice){0} : vector_bytes(column, row);
    if (bytes.size != TICKET_SIZE || memcmp(bytes.data, parked->mark, MARK_SIZE) != 0)
        return (value_place){-1, bytes.size};
    return (value_place){(int64_t)read_number(bytes.data + MARK_SIZE),
                         (size_t)read_number(bytes.data + MARK_SIZE + NUMBER_SIZE)};
}

static serac_status restore_column(const parked_values *parked, vector *column, size_t start, size_t count,
                                   vector **restored, serac_error *error)
{
    if (column->layout != LAYOUT_BYTES)
        return vector_slice(column, start, count, restored, error);
    size_t size = 0;
    for (size_t row = 0; row < count; row++)
        size += find_value(parked, column, start + row).size;
    vector *made = vector_new_like(column, count, size);
    serac_status status = made && vector_copy_validity(made, column, start) ? SERAC_OK : fail_no_memory(error);
    for (size_t row = 0; status == SERAC_OK && row < count; row++) {
        value_place place = find_value(parked, column, start + row);
        uint8_t *into = (uint8_t *)made->data + made->offsets[row];
        made->offsets[row + 1] = made->offsets[row] + (int32_t)place.size;
        if (place.offset >= 0)
            status = spill_read(parked->spill, place.offset, place.size, into, error);
        else if (place.size > 0)
            memcpy(into, vector_bytes(column, start + row).data, place.size);
    }
    return vector_hand_over(status, made, restored);
}

/* A row that would take a part past its size starts the next one. */
static size_t count_rows_of_part(const parked_values *parked, const vector *batch, size_t start)
{
    size_t end = start;
    for (size_t bytes = 0; end < batch->length; end++) {
        for (size_t i = 0; i < batch->child_count; i++)
            bytes += find_value(parked, batch->children[i], end).size;
        if (bytes > BATCH_TARGET_BYTES && end > start)
            break;
    }
    return end - start;
}

serac_status merge_visit_restored(const row_statement *change, vector *batch, batch_visitor *visit, void *argument,
                                  serac_error *error)
{
    parked_values *parked = change->parked;
    if (!parked)
        return visit(argument, batch, error);
    pthread_mutex_lock(&parked->lock);
    bool has_tickets = parked->spill != NULL;
    pthread_mutex_unlock(&parked->lock);
    if (!has_tickets)
        return visit(argument, batch, error);
    for (size_t start = 0, count; start < batch->length; start += count) {
        count = count_rows_of_part(parked, batch, start);
        vector *part = vector_new_batch(batch->child_count, count);
        TRY_ALLOC(part, error);
        serac_status status = SERAC_OK;
        for (size_t i = 0; status == SERAC_OK && i < batch->child_count; i++)
            status = restore_column(parked, batch->children[i], start, count, &part->children[i], error);
        if (status == SERAC_OK)
            status = visit(argument, part, error);
        vector_release(part);
        TRY(status);
    }
    return SERAC_OK;
}
