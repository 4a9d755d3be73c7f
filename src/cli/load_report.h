/* What `serac load` says when it is done. */
#ifndef SERAC_CLI_LOAD_REPORT_H
#define SERAC_CLI_LOAD_REPORT_H

#include "cli/command.h"
#include "table/load/load.h"

/* Notes on stderr, and with --format json or jsonl one row of figures for programs. */
serac_status load_report(cli *cli, const load_result *result, int64_t elapsed_ms, serac_error *error);

#endif
