#include "net/secret_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/text.h"

#define SECRET_FILE_BYTES_MAX (4 << 20)

const char *environment_get(const char *name, const char *fallback)
{
    const char *text = getenv(name);
    return text && *text ? text : fallback;
}

static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length && strchr(" \t\r\n", text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

serac_status secret_file_read(arena *arena, const char *path, char **text, serac_error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(error, errno, "cannot read %s", path);
    buffer bytes = {0};
    while (!feof(file) && !ferror(file) && bytes.size <= SECRET_FILE_BYTES_MAX && buffer_reserve(&bytes, BUFSIZ))
        bytes.size += fread(bytes.data + bytes.size, 1, BUFSIZ, file);
    bool whole = feof(file);
    (void)fclose(file);
    TRY_ALLOC(*text = buffer_finish(&bytes, arena), error);
    *text = trim(*text);
    return whole ? SERAC_OK : fail(error, SERAC_IO, "cannot read %s, or it is too long for credentials", path);
}

/* Sections are "[NAME]" or "[profile NAME]". An indented line belongs to the setting above it, and is skipped. */
static bool read_section(arena *arena, char *text, const char *name, properties *settings)
{
    bool inside = false;
    bool nested = false;
    char *rest;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (nested && strchr(" \t", *line))
            continue;
        line = trim(line);
        char *equals = strchr(line, '=');
        nested = equals && !equals[1];
        if (*line == '[') {
            line[strcspn(line, "]")] = '\0';
            line = trim(line + 1);
            inside = strcmp(text_starts_with(line, "profile ") ? trim(line + strlen("profile ")) : line, name) == 0;
        } else if (inside && equals && !nested && !strchr("#;", *line)) {
            *equals = '\0';
            if (!properties_set(arena, settings, trim(line), trim(equals + 1)))
                return false;
        }
    }
    return true;
}

serac_status aws_profile_read(arena *arena, const char *name, properties *settings, serac_error *error)
{
    static const property files[] = {{"AWS_CONFIG_FILE", "config"}, {"AWS_SHARED_CREDENTIALS_FILE", "credentials"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *usual = arena_printf(arena, "%s/.aws/%s", environment_get("HOME", ""), files[i].value);
        TRY_ALLOC(usual, error);
        char *text;
        serac_status status = secret_file_read(arena, environment_get(files[i].key, usual), &text, error);
        if (status == SERAC_NOT_FOUND)
            continue;
        TRY(status);
        TRY_ALLOC(read_section(arena, text, name, settings), error);
    }
    return SERAC_OK;
}
