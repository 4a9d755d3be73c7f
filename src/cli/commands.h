/* The commands and the options that all of them take. */
#ifndef SERAC_CLI_COMMANDS_H
#define SERAC_CLI_COMMANDS_H

#include "cli/command.h"

#define EXIT_STATUS_HELP "0 done, 1 failed, 2 wrong usage, 3 commit conflict after retries, 4 commit outcome unknown."

/* Ended by NULL. */
extern const cli_command *const cli_commands[];
/* Ended by a zeroed one. */
extern const cli_option global_options[];

/* An unknown name is wrong usage. */
serac_status command_find(cli *cli, const char *name, const cli_command **command, serac_error *error);

/* Fills in the command, its arguments and the options. `cli->command` stays NULL when none is named. */
serac_status arguments_parse(cli *cli, int count, char **words, serac_error *error);

/* Prints the help of a command, or of the program when that is NULL. */
serac_status help_print(cli *cli, const cli_command *command, serac_error *error);

#endif
