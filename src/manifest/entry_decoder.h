/* Decodes the Avro records of a manifest into entries, exactly as they were written. */
#ifndef SERAC_MANIFEST_ENTRY_DECODER_H
#define SERAC_MANIFEST_ENTRY_DECODER_H

#include "manifest/reader.h"
#include "manifest/spec_types.h"

typedef struct entry_decoder entry_decoder;

/* Of the options, only the choice of metrics counts. Freeing accepts NULL. */
serac_status entry_decoder_new(const manifest_read_options *options, entry_decoder **result, serac_error *error);
void entry_decoder_free(entry_decoder *decoder);

/* Compiles the JSON of a writer's schema, unless it and the spec are those of the last call. */
serac_status entry_decoder_prepare(entry_decoder *decoder, slice schema, const typed_spec *spec, serac_error *error);

struct cursor;

/* Call it before the first entry of each block. */
void entry_decoder_start_block(entry_decoder *decoder, const struct cursor *block, int64_t count);

/* The entry belongs to the decoder and refers to the input. Nulls are MANIFEST_NULL. */
serac_status entry_decoder_read(entry_decoder *decoder, struct cursor *in, manifest_entry **entry, serac_error *error);

#endif
