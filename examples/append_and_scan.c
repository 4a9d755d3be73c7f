/* Creates a table, appends the rows of a query to it, and scans it with a filter.
 *
 *     cc append_and_scan.c $(pkg-config --cflags --libs serac) -o append_and_scan && ./append_and_scan WAREHOUSE
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <serac/scan.h>
#include <serac/sql.h>
#include <serac/write.h>

static void check(serac_status status, const serac_error *error)
{
    if (status != SERAC_OK) {
        fprintf(stderr, "%s\n", error->message);
        exit(1);
    }
}

/* Sums the first column, a 64-bit integer without nulls, where it lies in Arrow's buffers. Releases the stream. */
static int64_t sum_first_column(struct ArrowArrayStream *rows)
{
    int64_t sum = 0;
    for (;;) {
        struct ArrowArray batch;
        if (rows->get_next(rows, &batch) != 0) {
            fprintf(stderr, "%s\n", rows->get_last_error(rows));
            exit(1);
        }
        if (!batch.release)
            break;
        const struct ArrowArray *column = batch.children[0];
        const int64_t *numbers = (const int64_t *)column->buffers[1] + column->offset + batch.offset;
        for (int64_t row = 0; row < batch.length; row++)
            sum += numbers[row];
        batch.release(&batch);
    }
    rows->release(rows);
    return sum;
}

int main(int count, char **arguments)
{
    serac_error error;
    serac_context *context;
    check(serac_context_new(NULL, &context, &error), &error);

    serac_catalog_options where = {.size = sizeof where, .warehouse = count > 1 ? arguments[1] : NULL};
    serac_catalog *catalog;
    check(serac_catalog_open(context, &where, &catalog, &error), &error);

    /* Any producer of an Arrow stream would do as well as this query. */
    const char *script =
        "CREATE NAMESPACE IF NOT EXISTS shop;"
        "CREATE OR REPLACE TABLE shop.orders (id bigint, amount bigint) PARTITIONED BY (bucket(4, id));"
        "SELECT n AS id, n * 10 AS amount FROM range(1000) AS numbers(n)";
    serac_session *session;
    struct ArrowArrayStream rows;
    check(serac_session_new(catalog, &session, &error), &error);
    check(serac_session_execute(session, script, NULL, 0, &rows, &error), &error);

    serac_table *table;
    check(serac_table_open(catalog, "shop.orders", &table, &error), &error);
    check(serac_table_append(table, &rows, NULL, &error), &error);

    const char *columns[] = {"amount", NULL};
    serac_scan_options scan = {.size = sizeof scan, .filter = "id < 100", .columns = columns};
    check(serac_table_scan(table, &scan, &rows, &error), &error);
    printf("The first hundred orders come to %" PRId64 ".\n", sum_first_column(&rows));

    serac_table_close(table);
    serac_session_free(session);
    serac_catalog_close(catalog);
    serac_context_free(context);
    return 0;
}
