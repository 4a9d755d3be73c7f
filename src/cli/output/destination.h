/* Where rows go: stdout, or a file that takes its name only once it is whole. */
#ifndef SERAC_CLI_OUTPUT_DESTINATION_H
#define SERAC_CLI_OUTPUT_DESTINATION_H

#include <sys/uio.h>

#include "cli/command.h"

typedef struct destination {
    cli *cli;
    const char *path;     /* NULL for stdout */
    char *temporary_path; /* what is written until the end; NULL when `path` is a device, a pipe or a link */
    int descriptor;       /* -1 once closed */
    bool is_terminal;
    bool reader_left; /* a pipe was closed at its other end */
} destination;

/* `path` is NULL or "-" for stdout. Call destination_close() even when this fails. */
serac_status destination_open(cli *cli, const char *path, destination *to, serac_error *error);
/* Unbuffered. The first changes `pieces` as it goes. */
serac_status destination_write_pieces(destination *to, struct iovec *pieces, size_t count, serac_error *error);
serac_status destination_write(destination *to, slice bytes, serac_error *error);
/* Writes the buffer, unless an append to it failed, and empties it. */
serac_status destination_drain(destination *to, buffer *text, serac_error *error);
/* Keeps the file when `outcome` is SERAC_OK, and else leaves whatever had its name. Gives the first failure. */
serac_status destination_close(destination *to, serac_status outcome, serac_error *error);

#endif
