/* What `serac sql` and the shell share. */
#ifndef SERAC_CLI_SQL_H
#define SERAC_CLI_SQL_H

#include "cli/command.h"
#include "sql/session.h"

/* Runs statements and prints their results, up to the first failure. `timed` adds how long each took. */
serac_status cli_run_script(cli *cli, serac_session *session, const char *text, bool timed, serac_error *error);

/* Reads statements from the terminal until the user leaves. */
serac_status shell_run(cli *cli, serac_session *session, serac_error *error);

#endif
