/* The output file of a command with --follow, which grows for days and which a later run continues. */
#ifndef SERAC_CLI_OUTPUT_GROWING_FILE_H
#define SERAC_CLI_OUTPUT_GROWING_FILE_H

#include "base/error.h"

/* Cuts off the row that a killed run may have left half written, and gives the size that is left. With `has_quotes`, as
 * in CSV, a line break between double quotes does not end a row. */
serac_status growing_file_drop_torn_row(const char *path, bool has_quotes, int64_t *size, serac_error *error);

#endif
