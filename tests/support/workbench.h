/* What a C test that writes files works with: a context, a file_io, an arena and a folder of its own. */
#ifndef SERAC_TESTS_WORKBENCH_H
#define SERAC_TESTS_WORKBENCH_H

#include "io/io.h"
#include "metadata/table_metadata.h"

typedef struct workbench {
    serac_context *context;
    file_io *io;
    arena arena;
    const char *folder;
    int file_count;
    const table_metadata *table;
} workbench;

/* cmocka fixtures: WORKBENCH_TEST(name) gives the test a workbench in `*state`. */
int workbench_set_up(void **state);
int workbench_tear_down(void **state);
#define WORKBENCH_TEST(test) cmocka_unit_test_setup_teardown(test, workbench_set_up, workbench_tear_down)

/* A path in the folder that was not given before. */
const char *workbench_path(workbench *bench);
/* A new file with these bytes, and the bytes of a file, in the arena. */
const char *workbench_write(workbench *bench, slice bytes);
slice workbench_read(workbench *bench, const char *path);

/* Sets `table` to one without snapshots. Its columns are 1 id long, 2 name string, 3 score double and 4 price
 * decimal(9, 2). Spec 0 is unpartitioned; spec 1 is by name, score and price; spec 2 is by an unknown transform. */
const table_metadata *workbench_table(workbench *bench, int format_version);

#endif
