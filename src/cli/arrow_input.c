#include "cli/arrow_input.h"

#include <errno.h>
#include <fcntl.h>
#include <nanoarrow/nanoarrow_ipc.h>
#include <unistd.h>

#include "arrow/import.h"
#include "base/system.h"

#define FILE_MAGIC "ARROW1\0\0"
#define MESSAGE_MARK "\xff\xff\xff\xff"

typedef struct arrow_input {
    serac_context *context;
    int descriptor;
    uint8_t first_bytes[8];
    slice unread; /* of `first_bytes` */
} arrow_input;

/* Fills all of `into` unless the input ends first. */
static ArrowErrorCode read_input(struct ArrowIpcInputStream *stream, uint8_t *into, int64_t size, int64_t *filled,
                                 struct ArrowError *cause)
{
    arrow_input *input = stream->private_data;
    for (*filled = 0; *filled < size && input->unread.size; input->unread.size--)
        into[(*filled)++] = *input->unread.data++;
    while (*filled < size) {
        ssize_t count = read(input->descriptor, into + *filled, (size_t)(size - *filled));
        /* Ctrl-C ends the program that feeds the pipe too, which must not pass for the end of the rows. */
        int number = context_check(input->context, NULL) != SERAC_OK ? ECANCELED : count < 0 ? errno : 0;
        if (number && number != EINTR) {
            ArrowErrorSet(cause, "%s", strerror(number));
            return number;
        }
        if (count == 0)
            break;
        *filled += MAX(count, 0);
    }
    return NANOARROW_OK;
}

static void close_input(struct ArrowIpcInputStream *stream)
{
    const arrow_input *input = stream->private_data;
    close(input->descriptor);
    stream->release = NULL;
}

static serac_status check_start(struct ArrowIpcInputStream *stream, serac_error *error)
{
    arrow_input *input = stream->private_data;
    struct ArrowError cause;
    int64_t size;
    if (read_input(stream, input->first_bytes, sizeof input->first_bytes, &size, &cause) != NANOARROW_OK)
        return fail(error, SERAC_IO, "%s", cause.message);
    slice start = slice_of(input->first_bytes, (size_t)size);
    if (slice_equal(start, slice_of(FILE_MAGIC, sizeof FILE_MAGIC - 1)))
        return SERAC_OK;
    if (!slice_starts_with(start, slice_from_string(MESSAGE_MARK)))
        return fail(error, SERAC_INVALID, "%s", size ? "it is no Arrow IPC stream" : "it is empty");
    input->unread = start;
    return SERAC_OK;
}

serac_status arrow_input_open(cli *cli, const char *path, batch_stream **rows, serac_error *error)
{
    arrow_input *input = arena_new(&cli->arena, arrow_input, 1);
    TRY_ALLOC(input, error);
    input->context = cli->context;
    input->descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (input->descriptor < 0)
        return fail_errno(error, errno, "cannot open it");
    system_enlarge_pipe(input->descriptor);

    struct ArrowIpcInputStream bytes = {read_input, close_input, input};
    struct ArrowArrayStream arrays;
    serac_status status = check_start(&bytes, error);
    if (status == SERAC_OK && ArrowIpcArrayStreamReaderInit(&arrays, &bytes, NULL) != NANOARROW_OK)
        status = fail_no_memory(error);
    if (bytes.release)
        bytes.release(&bytes);
    TRY(status);
    return arrow_import_stream(&arrays, rows, error);
}
