/* The Schema message of Arrow's IPC format, as an ArrowSchema. */
#ifndef SERAC_ARROW_IPC_SCHEMA_H
#define SERAC_ARROW_IPC_SCHEMA_H

#include <nanoarrow/nanoarrow.h>

#include "arrow/ipc/flatbuffer.h"
#include "base/list.h"

/* A field as the C interface has it, and what only IPC knows of it. Every ArrowSchema of the tree is one. */
typedef struct ipc_field {
    struct ArrowSchema schema;
    int64_t dictionary_id;
} ipc_field;

/* The tree lives in `arena`, and needs no release. */
serac_status ipc_schema_read(arena *arena, flat_object message, struct ArrowSchema **schema, serac_error *error);

#endif
