/* Samples: the values of a group as the doubles on which Spark computes percentiles and histograms. */
#ifndef SERAC_SQL_FUNCTIONS_AGGREGATES_SAMPLES_H
#define SERAC_SQL_FUNCTIONS_AGGREGATES_SAMPLES_H

#include "sql/analyze/types.h"

/* For a signature: the types that can be samples. */
#define SAMPLE_TYPES "numeric/date/anytimestamp/yearmonth/daytime"

serac_status sample_from_operand(sql_builder *in, const sql_expr *operand, const sql_expr **sample, serac_error *error);
/* The way back, which drops any fraction that the type cannot hold. */
value sample_to_value(const data_type *type, double sample);

/* Computes one result from at least one sample, which it may reorder. */
typedef serac_status sample_summary(const sql_row *row, double *samples, size_t count, value *result,
                                    serac_error *error);
/* The body of a batch kernel over `count` arrays from sql_gather(). It needs a quarter of a row kernel's memory. */
serac_status samples_summarize(const sql_row *row, const vector *lists, size_t count, sample_summary *summarize,
                               vector **result, serac_error *error);

#endif
