/* The start and the end of a run's output. What commands call in between is declared in cli/command.h. */
#ifndef SERAC_CLI_OUTPUT_OUTPUT_H
#define SERAC_CLI_OUTPUT_OUTPUT_H

#include "cli/command.h"

/* Reads --format and opens --output, so that a mistake in either stops the run before it changes anything. */
serac_status output_prepare(cli *cli, serac_error *error);
/* Completes the output if `outcome` is SERAC_OK, and else discards a file. Gives the first failure. */
serac_status output_finish(cli *cli, serac_status outcome, serac_error *error);
/* Whether the run failed because nobody reads its output any more. */
bool output_reader_left(const cli *cli);

#endif
