/* The bytes of a file or a pipe from start to end, decompressed and, on request, converted to UTF-8. */
#ifndef SERAC_TEXT_BYTE_INPUT_H
#define SERAC_TEXT_BYTE_INPUT_H

#include "io/io.h"

typedef struct byte_input byte_input;

/* The location that stands for the process's standard input. */
#define STANDARD_INPUT "-"

/* Whether a location can be read only once, as standard input and a named pipe can. */
bool byte_input_is_pipe(const char *location);

/* `size` is that of a file, and is ignored for a pipe. The first bytes show whether it is compressed, with gzip or
 * zstd. The caller puts the location in errors. */
serac_status byte_input_open(file_io *io, const char *location, int64_t size, byte_input **input, serac_error *error);
/* Accepts NULL. */
void byte_input_close(byte_input *input);

/* The first 8 decompressed bytes, or all if they are fewer. They are still to be read. */
slice byte_input_start(const byte_input *input);
/* The file itself, if its bytes are those that are read: it is no pipe, and is not compressed. Otherwise NULL. */
input_file *byte_input_plain_file(const byte_input *input);
/* Converts all that is read from an encoding that iconv knows. Call it before the first read. */
serac_status byte_input_decode(byte_input *input, const char *encoding, serac_error *error);

/* Appends `size` bytes, or fewer at the end. Text that is not valid in the encoding is SERAC_INVALID, and then `out`
 * ends just before it. */
serac_status byte_input_read(byte_input *input, size_t size, buffer *out, serac_error *error);

#endif
