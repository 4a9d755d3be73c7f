/* Encodes an entry as the Avro record that manifest_entry_type() describes. */
#ifndef SERAC_MANIFEST_ENTRY_ENCODER_H
#define SERAC_MANIFEST_ENTRY_ENCODER_H

#include "manifest/data_file.h"

void manifest_entry_append(buffer *out, int32_t format_version, const data_type *partition_type,
                           const manifest_entry *entry);

#endif
