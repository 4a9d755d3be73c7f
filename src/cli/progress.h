/* The progress bar on stderr. Notes and errors, which share stderr with it, are declared in command.h. */
#ifndef SERAC_CLI_PROGRESS_H
#define SERAC_CLI_PROGRESS_H

#include "cli/command.h"

/* Draws what the context reports from now on, if stderr is a terminal. */
serac_status progress_start(cli *cli, serac_error *error);
/* Erases the bar, so that something else can be printed. */
void progress_clear(cli *cli);

#endif
