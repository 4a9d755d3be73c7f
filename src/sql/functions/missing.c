/* Which of Spark's functions serac lacks. */
#include "sql/functions/function.h"

/* The names in Spark 4.1's SHOW FUNCTIONS that have no definition here, each between spaces. */
static const char missing_names[] =
    " approx_top_k approx_top_k_accumulate approx_top_k_combine approx_top_k_estimate collations count_min_sketch"
    " from_avro from_protobuf hll_sketch_agg hll_sketch_estimate hll_union hll_union_agg input_file_block_length"
    " input_file_block_start input_file_name java_method kll_merge_agg_bigint kll_merge_agg_double kll_merge_agg_float"
    " kll_sketch_agg_bigint kll_sketch_agg_double kll_sketch_agg_float kll_sketch_get_n_bigint kll_sketch_get_n_double"
    " kll_sketch_get_n_float kll_sketch_get_quantile_bigint kll_sketch_get_quantile_double"
    " kll_sketch_get_quantile_float kll_sketch_get_rank_bigint kll_sketch_get_rank_double kll_sketch_get_rank_float"
    " kll_sketch_merge_bigint kll_sketch_merge_double kll_sketch_merge_float kll_sketch_to_string_bigint"
    " kll_sketch_to_string_double kll_sketch_to_string_float python_worker_logs reflect schema_of_avro sentences"
    " session_window sql_keywords st_asbinary st_geogfromwkb st_geomfromwkb st_setsrid st_srid theta_difference"
    " theta_intersection theta_intersection_agg theta_sketch_agg theta_sketch_estimate theta_union theta_union_agg"
    " to_avro to_protobuf try_reflect ";

bool sql_function_is_missing(const char *name)
{
    size_t length = strlen(name);
    if (length == 0 || strchr(name, ' '))
        return false;
    for (const char *found = missing_names; (found = strstr(found + 1, name));) {
        if (found[-1] == ' ' && found[length] == ' ')
            return true;
    }
    return false;
}
