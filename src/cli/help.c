/* `serac help`, made from the commands' definitions. */
#include "cli/commands.h"

static void append_options(buffer *out, const char *heading, const cli_option *options)
{
    if (options)
        buffer_printf(out, "\n%s:\n", heading);
    for (; options && options->name; options++) {
        size_t start = out->size;
        buffer_append_string(out, "  ");
        if (options->letter)
            buffer_printf(out, "-%c, ", options->letter);
        buffer_printf(out, "--%s %s", options->name, options->argument ? options->argument : "");
        buffer_printf(out, "%*s %s\n", MAX(26 - (int)(out->size - start), 1), "", options->help);
    }
}

static void append_program_help(buffer *out)
{
    buffer_append_string(out, "Usage: serac [OPTION]... [COMMAND [ARGUMENT]...]\n\n"
                              "Load, query, change and maintain Apache Iceberg tables.\n"
                              "With no command, serac is a SQL shell.\n\nCommands:\n");
    for (const cli_command *const *command = cli_commands; *command; command++)
        buffer_printf(out, "  %-13s %s\n", (*command)->name, (*command)->summary);
    append_options(out, "Options", global_options);
    buffer_append_string(out, "\nExit status: " EXIT_STATUS_HELP "\n");
}

serac_status help_print(cli *cli, const cli_command *command, serac_error *error)
{
    buffer text = {0};
    if (command) {
        buffer_printf(&text, "Usage: serac %s [OPTION]... %s\n\n%s.\n", command->name,
                      command->arguments ? command->arguments : "", command->summary);
        append_options(&text, "Options", command->options);
        buffer_append_string(&text, "\n'serac --help' lists the options of every command.\n");
    } else {
        append_program_help(&text);
    }
    return cli_print_buffer(cli, &text, error);
}

static serac_status run_help(cli *cli, serac_error *error)
{
    const cli_command *command = NULL;
    if (cli->arguments.count)
        TRY(command_find(cli, cli->arguments.items[0], &command, error));
    return help_print(cli, command, error);
}

const cli_command help_command = {
    .name = "help",
    .arguments = "[COMMAND]",
    .summary = "Show the arguments and options of a command",
    .max_arguments = 1,
    .run = run_help,
};
