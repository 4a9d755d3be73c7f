#include "parquet/read/fetched_range.h"

#include "base/memory.h"
#include "base/spare_blocks.h"
#include "base/system.h"

bool read_window_holds(const read_window *window, parquet_extent range, slice *bytes)
{
    int64_t end = window->offset + (int64_t)window->bytes.size;
    if (!window->bytes.data || range.offset < window->offset || range.offset + range.size > end)
        return false;
    *bytes = slice_of(window->bytes.data + (range.offset - window->offset), (size_t)(end - range.offset));
    return true;
}

static serac_status new_range(serac_context *context, size_t size, fetched_range **fetched, serac_error *error)
{
    *fetched = NULL;
    if (!context_reserve(context, size))
        return SERAC_OK;
    if (!(*fetched = memory_new(fetched_range, 1))) {
        context_unreserve(context, size);
        return fail_no_memory(error);
    }
    (*fetched)->context = context;
    return SERAC_OK;
}

serac_status fetched_range_start(serac_context *context, input_file *input, parquet_extent range,
                                 fetched_range **fetched, serac_error *error)
{
    fetched_range *made;
    *fetched = NULL;
    TRY(new_range(context, (size_t)range.size, &made, error));
    if (!made)
        return SERAC_OK;
    serac_status status = spare_block_borrow(context, (size_t)range.size, &made->window.bytes, error);
    made->window.offset = range.offset;
    made->window.bytes.size = (size_t)range.size;
    if (status == SERAC_OK) {
        made->request = (read_range){range.offset, (size_t)range.size, made->window.bytes.data};
        status = input_submit(input, &made->request, 1, &made->pending, error);
    }
    if (status == SERAC_OK)
        *fetched = made;
    else
        fetched_range_free(made);
    return status;
}

serac_status fetched_range_adopt(serac_context *context, read_window *window, fetched_range **fetched,
                                 serac_error *error)
{
    TRY(new_range(context, window->bytes.size, fetched, error));
    if (*fetched) {
        (*fetched)->window = *window;
        *window = (read_window){0};
    }
    return SERAC_OK;
}

void fetched_range_populate(fetched_range *fetched)
{
    system_populate_pages(fetched->window.bytes.data, fetched->window.bytes.size);
}

serac_status fetched_range_await(fetched_range *fetched, serac_error *error)
{
    serac_status status = input_wait(fetched->pending, error);
    fetched->pending = NULL;
    fetched->failed |= status != SERAC_OK;
    return status;
}

void fetched_range_free(fetched_range *fetched)
{
    if (!fetched)
        return;
    (void)fetched_range_await(fetched, NULL);
    context_unreserve(fetched->context, fetched->window.bytes.size);
    if (fetched->request.into)
        spare_block_return(fetched->context, &fetched->window.bytes);
    buffer_free(&fetched->window.bytes);
    memory_free(fetched);
}
