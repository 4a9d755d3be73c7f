#include "data/write/file_closer.h"

static void run_closing(void *argument)
{
    file_closing *self = argument;
    self->status = file_series_close(self->series, &self->error);
}

static serac_status await_oldest(file_closer *closer, serac_error *error)
{
    file_closing *oldest = &closer->ring[closer->ended++ % CLOSING_FILES];
    pool_wait(&oldest->task);
    closer->size -= oldest->size;
    return oldest->status == SERAC_OK ? SERAC_OK : error_copy(error, &oldest->error);
}

serac_status file_closer_add(file_closer *closer, file_series *series, size_t most_bytes, serac_error *error)
{
    file_io *io = series->factory->io;
    if (!series->file || !io_is_remote(io, series->location) || series->size > most_bytes)
        return file_series_close(series, error);
    while (closer->started - closer->ended == CLOSING_FILES || closer->size + series->size > most_bytes)
        TRY(await_oldest(closer, error));
    file_closing *next = &closer->ring[closer->started++ % CLOSING_FILES];
    *next = (file_closing){{run_closing, next}, series, series->size};
    closer->size += next->size;
    pool_submit_waiting(io_context(io), &next->task);
    return SERAC_OK;
}

serac_status file_closer_finish(file_closer *closer, serac_error *error)
{
    serac_status status = SERAC_OK;
    while (closer->ended < closer->started) {
        serac_status closed = await_oldest(closer, status == SERAC_OK ? error : NULL);
        status = status == SERAC_OK ? closed : status;
    }
    return status;
}
