/* Pagination of sorted lists. A page token is the last item that was sent, so it stays valid while the list changes,
 * and on any replica. */
#ifndef SERAC_SERVER_ROUTES_PAGING_H
#define SERAC_SERVER_ROUTES_PAGING_H

#include "server/exchange.h"

typedef struct page {
    const char *after; /* or NULL */
    size_t size;
    size_t count;
    const char *last;
    bool has_more;
} page;

serac_status page_begin(exchange *call, page *current, serac_error *error);
/* Whether the item with `key` belongs on the page. Keys must ascend, and stay until page_end(). */
bool page_takes(page *current, const char *key);
/* Replies with `items`, which it takes over, under `member`. */
serac_status page_end(exchange *call, const page *current, const char *member, json_t *items, serac_error *error);

#endif
