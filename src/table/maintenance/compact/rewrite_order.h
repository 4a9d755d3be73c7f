/* The order in which a rewrite puts rows, from its `strategy` and `sort_order` arguments. */
#ifndef SERAC_TABLE_MAINTENANCE_COMPACT_REWRITE_ORDER_H
#define SERAC_TABLE_MAINTENANCE_COMPACT_REWRITE_ORDER_H

#include "data/write/writer.h"
#include "table/maintenance/compact/compact.h"

/* Sets the members of `writing` that choose the order. Its spec must be set. */
serac_status rewrite_order_choose(arena *arena, const table_metadata *table, const compact_options *options,
                                  data_writer_options *writing, serac_error *error);

#endif
