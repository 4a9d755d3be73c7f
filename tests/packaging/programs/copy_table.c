/* For test_switches.py: copies db.source to db.copy, counts some of its rows, and says why it can have no session. */
#include <stdio.h>
#include <stdlib.h>

#include <serac/scan.h>
#include <serac/sql.h>
#include <serac/write.h>

static serac_error error;

static void check(serac_status status)
{
    if (status != SERAC_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

int main(void)
{
    serac_context *context;
    serac_catalog *catalog;
    serac_table *source;
    serac_table *copy;
    struct ArrowSchema schema;
    struct ArrowArrayStream rows;
    check(serac_context_new(NULL, &context, &error));
    check(serac_catalog_open(context, NULL, &catalog, &error));
    check(serac_table_open(catalog, "db.source", &source, &error));
    check(serac_table_schema(source, &schema, &error));
    check(serac_table_create(catalog, "db.copy", &schema, NULL, &copy, &error));
    check(serac_table_scan(source, NULL, &rows, &error));
    check(serac_table_append(copy, &rows, NULL, &error));

    long long count = 0;
    check(
        serac_table_scan(copy, &(serac_scan_options){sizeof(serac_scan_options), .filter = "id >= 90"}, &rows, &error));
    for (struct ArrowArray batch; rows.get_next(&rows, &batch) == 0 && batch.release; batch.release(&batch))
        count += batch.length;
    printf("%lld rows\n", count);

    serac_session *session;
    if (serac_session_new(catalog, &session, &error) == SERAC_UNSUPPORTED)
        puts(error.message);
    return 0;
}
