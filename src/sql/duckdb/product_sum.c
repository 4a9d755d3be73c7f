/* An aggregate that adds up the products of three decimals of 64 bits, and gives the unscaled total. Spark's products
 * have 128 bits, in which DuckDB multiplies and adds several times more slowly than this. */
#include "sql/duckdb/engine.h"
#include "sql/duckdb/logical_type.h"
#include "sql/duckdb/vectors.h"
#include "sql/functions/aggregates/aggregate.h"

#define FACTORS 3

typedef struct product_sum {
    int128 total;
    bool has_rows;
    bool overflowed;
} product_sum;

static serac_status check_factor(duckdb_v2_function_bind_info_handle info, idx_t index, serac_error *error)
{
    duckdb_v2_logical_type_handle logical;
    arena scratch = {0};
    const data_type *type;
    TRY(DUCKDB(error, function_bind_get_arg_type, info, index, &logical));
    serac_status status = duckdb_type_read(&scratch, logical, FOREIGN_FOR_RESULT, &type, error);
    if (status == SERAC_OK && (type->kind != TYPE_DECIMAL || duckdb_decimal_width(type) != sizeof(int64_t)))
        status = fail(error, SERAC_INVALID, PRODUCT_SUM_FUNCTION "() is for serac's own use");
    arena_free(&scratch);
    DUCKDB_DESTROY(logical_type, &logical);
    return status;
}

static void on_bind(duckdb_v2_function_bind_info_handle info, duckdb_v2_aggregate_function_bind_info_handle result,
                    duckdb_v2_context_handle context, duckdb_v2_error_info_handle *failure)
{
    (void)result, (void)context;
    serac_error error;
    serac_status status = SERAC_OK;
    for (idx_t i = 0; i < FACTORS && status == SERAC_OK; i++)
        status = check_factor(info, i, &error);
    duckdb_report(failure, status, &error);
}

static serac_status give_size(duckdb_v2_aggregate_function_size_info_handle info, serac_error *error)
{
    return DUCKDB(error, aggregate_function_size_set_state_size, info, sizeof(product_sum));
}

static serac_status clear(duckdb_v2_aggregate_function_init_info_handle info, serac_error *error)
{
    idx_t count;
    void **sums;
    TRY(DUCKDB(error, aggregate_function_init_get_state_count, info, &count));
    TRY(DUCKDB(error, aggregate_function_init_get_states, info, &sums));
    for (idx_t i = 0; i < count; i++)
        *(product_sum *)sums[i] = (product_sum){0};
    return SERAC_OK;
}

static inline void add(product_sum *sum, int128 addend)
{
    __extension__ __int128 total;
    if (__builtin_add_overflow(sum->total, addend, &total))
        sum->overflowed = true;
    sum->total = total;
    sum->has_rows = true;
}

static inline void add_product(product_sum *sum, int64_t a, int64_t b, int64_t c)
{
    int64_t pair;
    __extension__ __int128 product;
    if (__builtin_expect(!__builtin_mul_overflow(a, b, &pair), true))
        product = (int128)pair * c;
    else if (__builtin_mul_overflow((int128)a * b, c, &product) || !decimal_fits(product, DECIMAL_MAX_PRECISION))
        sum->overflowed = true;
    add(sum, product);
}

static serac_status update(duckdb_v2_aggregate_function_update_info_handle info, serac_error *error)
{
    idx_t count;
    void **sums;
    const int64_t *factors[FACTORS];
    const uint8_t *validities[FACTORS];
    size_t nullable = 0;
    TRY(DUCKDB(error, aggregate_function_update_get_row_count, info, &count));
    TRY(DUCKDB(error, aggregate_function_update_get_states, info, &sums));
    for (uint32_t k = 0; k < FACTORS; k++) {
        duckdb_v2_vector_handle column;
        duckdb_v2_vector_view view;
        TRY(DUCKDB(error, aggregate_function_update_get_arg, info, k, &column));
        TRY(DUCKDB(error, vector_flatten, column));
        TRY(DUCKDB(error, vector_get_view, column, &view));
        factors[k] = view.data;
        if (view.validity)
            validities[nullable++] = (const uint8_t *)view.validity;
    }
    for (idx_t i = 0; i < count; i++) {
        size_t present = 0;
        while (present < nullable && bitmap_get(validities[present], i))
            present++;
        if (present == nullable)
            add_product(sums[i], factors[0][i], factors[1][i], factors[2][i]);
    }
    return SERAC_OK;
}

static serac_status combine(duckdb_v2_aggregate_function_combine_info_handle info, serac_error *error)
{
    idx_t count;
    void **sources;
    void **targets;
    TRY(DUCKDB(error, aggregate_function_combine_get_state_count, info, &count));
    TRY(DUCKDB(error, aggregate_function_combine_get_sources, info, &sources));
    TRY(DUCKDB(error, aggregate_function_combine_get_targets, info, &targets));
    for (idx_t i = 0; i < count; i++) {
        const product_sum *source = sources[i];
        ((product_sum *)targets[i])->overflowed |= source->overflowed;
        if (source->has_rows)
            add(targets[i], source->total);
    }
    return SERAC_OK;
}

/* An overflow gives a number of 39 digits, which no decimal takes. */
static serac_status finalize(duckdb_v2_aggregate_function_finalize_info_handle info, serac_error *error)
{
    idx_t count;
    idx_t offset;
    void **sums;
    duckdb_v2_vector_handle column;
    int128 *totals;
    TRY(DUCKDB(error, aggregate_function_finalize_get_state_count, info, &count));
    TRY(DUCKDB(error, aggregate_function_finalize_get_states, info, &sums));
    TRY(DUCKDB(error, aggregate_function_finalize_get_result, info, &column));
    TRY(DUCKDB(error, aggregate_function_finalize_get_result_offset, info, &offset));
    TRY(DUCKDB(error, vector_get_data_mutable, column, (void **)&totals));
    for (idx_t i = 0; i < count; i++) {
        const product_sum *sum = sums[i];
        totals[offset + i] = sum->overflowed ? decimal_power_of_ten(DECIMAL_MAX_PRECISION) : sum->total;
        if (!sum->has_rows)
            TRY(DUCKDB(error, vector_set_null, column, offset + i));
    }
    return SERAC_OK;
}

#define CALLBACK(stage, work)                                                                                          \
    static void on_##stage(duckdb_v2_aggregate_function_##stage##_info_handle info,                                    \
                           duckdb_v2_error_info_handle *failure)                                                       \
    {                                                                                                                  \
        serac_error error;                                                                                             \
        duckdb_report(failure, work(info, &error), &error);                                                            \
    }

CALLBACK(size, give_size)
CALLBACK(init, clear)
CALLBACK(update, update)
CALLBACK(combine, combine)
CALLBACK(finalize, finalize)

static serac_status define(const duckdb_connection *connection, duckdb_v2_aggregate_function_handle function,
                           duckdb_v2_logical_type_handle result, serac_error *error)
{
    static const char *const names[FACTORS] = {"a", "b", "c"};
    duckdb_v2_function_signature_handle signature;
    TRY(DUCKDB(error, aggregate_function_set_name, function, DUCKDB_TEXT(PRODUCT_SUM_FUNCTION)));
    TRY(DUCKDB(error, aggregate_function_get_signature, function, &signature));
    for (size_t i = 0; i < FACTORS; i++)
        TRY(duckdb_add_parameter(connection->factory, signature, names[i], DUCKDB_V2_LOGICAL_TYPE_ID_ANY, error));
    TRY(DUCKDB(error, function_signature_set_return_type, signature, result));
    TRY(DUCKDB(error, aggregate_function_set_bind_callback, function, on_bind));
    TRY(DUCKDB(error, aggregate_function_set_size_callback, function, on_size));
    TRY(DUCKDB(error, aggregate_function_set_init_callback, function, on_init));
    TRY(DUCKDB(error, aggregate_function_set_update_callback, function, on_update));
    TRY(DUCKDB(error, aggregate_function_set_combine_callback, function, on_combine));
    TRY(DUCKDB(error, aggregate_function_set_finalize_callback, function, on_finalize));
    return DUCKDB(error, connection_register_aggregate_function, connection->handle, function);
}

serac_status duckdb_register_product_sum(const duckdb_connection *connection, serac_error *error)
{
    duckdb_v2_logical_type_handle result;
    duckdb_v2_aggregate_function_handle function = NULL;
    TRY(duckdb_type_create(connection->factory, &(data_type){TYPE_DECIMAL, DECIMAL_MAX_PRECISION}, &result, error));
    serac_status status = DUCKDB(error, aggregate_function_create, connection->factory, &function);
    if (status == SERAC_OK)
        status = define(connection, function, result, error);
    DUCKDB_DESTROY(aggregate_function, &function);
    DUCKDB_DESTROY(logical_type, &result);
    return status;
}
