/* Rows from an Arrow IPC stream, in a file or on stdin. */
#ifndef SERAC_CLI_ARROW_INPUT_H
#define SERAC_CLI_ARROW_INPUT_H

#include "cli/command.h"

/* `path` is "-" for stdin. An Arrow IPC file, which wraps a stream, is read too. The caller puts the name in errors. */
serac_status arrow_input_open(cli *cli, const char *path, batch_stream **rows, serac_error *error);

#endif
