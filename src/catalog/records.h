/* Small records that live in a SQL catalog's database beside its tables, so that all replicas of a server share them.
 * Every other kind of catalog has none, and refuses to store any. */
#ifndef SERAC_CATALOG_RECORDS_H
#define SERAC_CATALOG_RECORDS_H

#include "catalog/catalog.h"

typedef struct catalog_record {
    const char *kind;
    const char *name; /* unique within its kind */
    const char *owner;
    const char *value;
    int64_t expires_ms; /* or 0. After it, the record is not found */
} catalog_record;

typedef LIST(catalog_record) record_list;

bool catalog_holds_records(const serac_catalog *catalog);
/* Creates the database table that holds the records. Call it before the other functions. */
serac_status records_prepare(serac_catalog *catalog, serac_error *error);

/* The records of a kind, ordered by name: those with `name` or with `owner`, or all when both are NULL. */
serac_status records_find(serac_catalog *catalog, const char *kind, const char *name, const char *owner, arena *arena,
                          record_list *records, serac_error *error);
/* Without `replace`, a name that is taken is SERAC_EXISTS. It also clears away the kind's expired records. */
serac_status records_put(serac_catalog *catalog, const catalog_record *record, bool replace, serac_error *error);
/* Each is SERAC_NOT_FOUND when it removes nothing. The second removes records of every kind. */
serac_status records_remove(serac_catalog *catalog, const char *kind, const char *name, serac_error *error);
serac_status records_remove_owner(serac_catalog *catalog, const char *owner, serac_error *error);

#endif
