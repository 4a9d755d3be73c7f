#include "data/write/row_term.h"

#include "arrow/select.h"
#include "types/term.h"

serac_status row_term_bind(const schema *rows, int32_t source_id, transform function, row_term *bound,
                           serac_error *error)
{
    *bound = (row_term){function};
    if (function.kind == TRANSFORM_VOID)
        return SERAC_OK;
    if (function.kind == TRANSFORM_UNKNOWN)
        return fail(error, SERAC_UNSUPPORTED, "cannot write by the unknown transform %s", function.unknown_name);
    bound->source = schema_find_id(rows, source_id);
    if (!bound->source)
        return fail(error, SERAC_INVALID, "the rows lack field %d, by which files are partitioned or sorted",
                    source_id);
    return term_check_source(function, bound->source, error);
}

serac_status row_term_evaluate(const row_term *bound, vector *batch, vector **column, serac_error *error)
{
    if (!bound->source) {
        TRY_ALLOC(*column = vector_new(type_of(TYPE_UNKNOWN), batch->length, 0), error);
        return SERAC_OK;
    }
    vector *source;
    TRY(vector_descend(batch, bound->source->positions, bound->source->depth, &source, error));
    serac_status status = transform_vector(bound->transform, bound->source->field->type, source, column, error);
    vector_release(source);
    return status;
}
