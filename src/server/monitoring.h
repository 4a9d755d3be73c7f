/* Logs and metrics. */
#ifndef SERAC_SERVER_MONITORING_H
#define SERAC_SERVER_MONITORING_H

#include "server/exchange.h"

/* NULL when memory ran out. */
struct request_metrics *request_metrics_new(arena *arena);

/* Microseconds on a clock that never steps back. */
int64_t monitor_clock(void);
/* Counts and logs an exchange that has its reply. `error` holds the cause if it failed. */
void monitor_exchange(const exchange *call, const serac_error *error);
/* Logs something that happened to a table outside any request. */
void monitor_event(const server *running, const char *log, table_name name, const char *message);

#endif
