/* Hashes that are stored as text. */
#ifndef SERAC_SERVER_DIGEST_H
#define SERAC_SERVER_DIGEST_H

#include "catalog/catalog.h"

/* The SHA-256 of `bytes`, in hexadecimal. */
serac_status digest_text(const serac_catalog *catalog, arena *arena, slice bytes, const char **text,
                         serac_error *error);

#endif
