/* run_statements WAREHOUSE runs the statements on its input, each of which ends with a zero byte, in one session.
 * Unlike the command line, it goes on after an error. For each it prints "ok" or the error, and a zero byte. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "serac/sql.h"

static void print_outcome(serac_session *session, const char *statement)
{
    serac_error error;
    struct ArrowArrayStream rows;
    if (serac_session_execute(session, statement, NULL, 0, &rows, &error) != SERAC_OK) {
        fputs(error.message, stdout);
        return;
    }
    struct ArrowArray batch;
    bool failed;
    while (!(failed = rows.get_next(&rows, &batch) != 0) && batch.release)
        batch.release(&batch);
    fputs(failed ? rows.get_last_error(&rows) : "ok", stdout);
    rows.release(&rows);
}

int main(int count, char **arguments)
{
    serac_catalog_options where = {.size = sizeof where, .warehouse = count > 1 ? arguments[1] : NULL};
    serac_error error;
    serac_context *context;
    serac_catalog *catalog;
    serac_session *session;
    if (serac_context_new(NULL, &context, &error) != SERAC_OK ||
        serac_catalog_open(context, &where, &catalog, &error) != SERAC_OK ||
        serac_session_new(catalog, &session, &error) != SERAC_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    char *statement = NULL;
    size_t capacity = 0;
    while (getdelim(&statement, &capacity, 0, stdin) > 0) {
        print_outcome(session, statement);
        putchar(0);
        fflush(stdout);
    }
    free(statement);
    serac_session_free(session);
    serac_catalog_close(catalog);
    serac_context_free(context);
    return 0;
}
