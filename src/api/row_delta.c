/* The public function of serac/row_delta.h. */
#include "table/write/row_delta.h"
#include "api/write_call.h"
#include "base/api.h"

serac_status serac_table_commit_row_delta(serac_table *table, const serac_row_delta *given,
                                          const serac_write_options *options, serac_error *error)
{
    REQUIRE_GIVEN(given, "the delta", error);
    serac_row_delta delta;
    TRY(options_read(&delta, sizeof delta, given, error));
    write_call call = {0};
    serac_status status = write_call_begin(&call, table, delta.read_filter, options, error);
    if (status == SERAC_OK)
        status = table_commit_row_delta(table, &delta, call.filter, &call.target, error);
    return write_call_end(&call, status);
}
