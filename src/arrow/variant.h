/* The binary encoding of variants, which is Parquet's: a metadata string that lists keys, and a value string. */
#ifndef SERAC_ARROW_VARIANT_H
#define SERAC_ARROW_VARIANT_H

#include "base/buffer.h"

/* Appends a variant as JSON; false when its bytes are malformed. */
bool variant_append_json(buffer *out, slice metadata, slice encoded);

#endif
