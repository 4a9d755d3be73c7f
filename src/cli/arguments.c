/* Sorts the program's words into a command, its arguments and options, which may come in any order. */
#include "base/text.h"
#include "cli/commands.h"

typedef struct word_list {
    char **next;
    char **end;
} word_list;

/* SQL may start with a "-- comment", and "-" means stdin. */
static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && strcspn(word, "=") <= strcspn(word, " \t\r\n");
}

static const cli_option *find_option(const cli_option *options, slice spelling)
{
    const char *text = (const char *)spelling.data;
    for (; options && options->name; options++) {
        if (text[1] == '-' ? slice_equal(slice_of(text + 2, spelling.size - 2), slice_from_string(options->name))
                           : spelling.size == 2 && text[1] == options->letter)
            return options;
    }
    return NULL;
}

/* The message leaves out any value, which may be a secret. */
static serac_status fail_unknown_option(cli *cli, slice spelling, serac_error *error)
{
    const cli_option *groups[] = {global_options, cli->command ? cli->command->options : NULL};
    string_list names = {0};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        for (const cli_option *option = groups[i]; option && option->name; option++)
            TRY_ALLOC(list_push(&cli->arena, &names, option->name), error);
    }
    const char *given = arena_string(&cli->arena, spelling);
    TRY_ALLOC(given, error);
    const char *nearest = text_nearest(given + strspn(given, "-"), names.items, names.count);
    if (nearest)
        return fail_usage(cli, error, "unknown option %s; did you mean --%s?", given, nearest);
    return fail_usage(cli, error, "unknown option %s", given);
}

static serac_status parse_option(cli *cli, const char *word, word_list *rest, serac_error *error)
{
    slice spelling = slice_of(word, strcspn(word, "="));
    const cli_option *option = cli->command ? find_option(cli->command->options, spelling) : NULL;
    if (!option)
        option = find_option(global_options, spelling);
    if (!option)
        return fail_unknown_option(cli, spelling, error);

    const char *given = word[spelling.size] ? word + spelling.size + 1 : NULL;
    if (!option->argument && given)
        return fail_usage(cli, error, "--%s takes no value", option->name);
    if (option->argument && !given) {
        if (rest->next == rest->end)
            return fail_usage(cli, error, "--%s needs a value: %s", option->name, option->argument);
        given = *rest->next++;
    }
    /* A command's own option given twice, such as --where, would silently lose the first. Global ones may be
     * overridden, as by the user of an alias. */
    if (given && !option->repeats && !find_option(global_options, spelling) && cli_value(cli, option->name))
        return fail_usage(cli, error, "--%s is given twice", option->name);
    TRY_ALLOC(list_push(&cli->arena, &cli->options, (property){option->name, given ? given : ""}), error);
    return SERAC_OK;
}

serac_status arguments_parse(cli *cli, int count, char **words, serac_error *error)
{
    word_list rest = {words + MIN(count, 1), words + count};
    bool options_ended = false;
    while (rest.next < rest.end) {
        const char *word = *rest.next++;
        if (!options_ended && strcmp(word, "--") == 0)
            options_ended = true;
        else if (!options_ended && is_option(word))
            TRY(parse_option(cli, word, &rest, error));
        else if (!cli->command)
            TRY(command_find(cli, word, &cli->command, error));
        else
            TRY_ALLOC(list_push(&cli->arena, &cli->arguments, word), error);
    }
    return SERAC_OK;
}
