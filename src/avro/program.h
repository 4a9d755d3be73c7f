/* Decodes Avro records into C structs. A writer's schema is compiled once into a flat list of steps, one for each
 * field, which either stores the field or skips it. */
#ifndef SERAC_AVRO_PROGRAM_H
#define SERAC_AVRO_PROGRAM_H

#include "avro/datum.h"
#include "base/list.h"

/* Reads one datum of `type`, from which the union with null was taken, into `member`. */
typedef bool avro_decode_function(cursor *in, const avro_type *type, void *member);

typedef struct avro_decoder {
    bool (*accepts)(const avro_type *type);
    avro_decode_function *decode;
} avro_decoder;

extern const avro_decoder avro_boolean_decoder; /* into an int8_t */
extern const avro_decoder avro_int32_decoder;
extern const avro_decoder avro_int64_decoder;
extern const avro_decoder avro_bytes_decoder; /* bytes or a string, into a slice of the input */

/* A field that the reader wants. A null, or a missing field that is not required, leaves its member untouched. */
typedef struct avro_target {
    int32_t id;
    const char *name;            /* finds a field that has no id */
    const avro_decoder *decoder; /* NULL for a record whose fields are targets too */
    size_t offset;               /* of the member in the reader's struct */
    bool required;
} avro_target;

typedef struct avro_step {
    avro_decode_function *decode;
    const avro_type *type;
    int null_branch;
    size_t offset;
} avro_step;

typedef LIST(avro_step) avro_program;

/* Takes up to 64 targets. The program is in `arena`, and refers to `record`. */
serac_status avro_program_compile(arena *arena, const avro_type *record, const avro_target *targets,
                                  size_t target_count, avro_program *program, serac_error *error);

/* Decodes one record; false when it is malformed. */
bool avro_program_run(const avro_program *program, cursor *in, void *record);

#endif
