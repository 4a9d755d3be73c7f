/* Reads Thrift's compact protocol. The first error is remembered and every later read returns zero, so a parser can
 * read without checks and test `failed` once. */
#ifndef SERAC_PARQUET_THRIFT_READER_H
#define SERAC_PARQUET_THRIFT_READER_H

#include "base/cursor.h"
#include "parquet/format.h"

typedef struct thrift_reader {
    cursor bytes;
    bool failed;
} thrift_reader;

typedef struct thrift_field {
    int32_t id;
    thrift_type type;
} thrift_field;

/* Marks the input as malformed. */
void thrift_reject(thrift_reader *in);

/* Steps to the next field of a struct; false at its end. `field` starts zeroed. */
bool thrift_next_field(thrift_reader *in, thrift_field *field);

/* Each takes the type that the input declared, and fails if it is not the one asked for. */
int32_t thrift_read_i32(thrift_reader *in, thrift_type type);
int64_t thrift_read_i64(thrift_reader *in, thrift_type type);
slice thrift_read_binary(thrift_reader *in, thrift_type type);
/* The length of a list, which is at most the bytes left. A list's booleans are read as THRIFT_BYTE, 1 being true. */
size_t thrift_read_list(thrift_reader *in, thrift_type type, thrift_type *element_type);

void thrift_skip(thrift_reader *in, thrift_type type);

/* Reads a struct by a table that says where in `object` each field goes. Fields that it lacks are skipped. */
typedef void thrift_member_reader(thrift_reader *in, thrift_type type, void *member);
typedef struct thrift_member {
    thrift_member_reader *read; /* the table is indexed by field id */
    size_t offset;
} thrift_member;
void thrift_read_struct(thrift_reader *in, thrift_type type, const thrift_member *members, size_t count, void *object);

/* Readers of a bool, of an int32_t or an enum, of an int64_t and of a slice. */
thrift_member_reader thrift_member_boolean, thrift_member_i32, thrift_member_i64, thrift_member_binary;

#endif
