/* Checksums, digests, and the two hashes by which Spark buckets rows. */
#include <math.h>
#include <xxhash.h>

#include "base/random.h"
#include "codec/codec.h"
#include "net/crypto.h"
#include "sql/functions/text/characters.h"
#include "types/murmur3.h"

#define SPARK_SEED 42
#define LONG_DECIMAL_DIGITS 18

typedef uint64_t hasher(slice bytes, uint64_t seed);

/* Spark's Murmur3 departs from the standard in taking each byte of the tail as a signed word of its own. */
static uint64_t spark_murmur3(slice bytes, uint64_t seed)
{
    uint32_t hash = (uint32_t)seed;
    size_t at = 0;
    for (uint32_t word; at + sizeof word <= bytes.size; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        hash = murmur3_step(hash, word);
    }
    for (; at < bytes.size; at++)
        hash = murmur3_step(hash, (uint32_t)(int8_t)bytes.data[at]);
    return (uint64_t)(int32_t)murmur3_finish(hash, bytes.size);
}

static uint64_t xxhash(slice bytes, uint64_t seed)
{
    return XXH64(bytes.data, bytes.size, seed);
}

static uint64_t hash_number(hasher *hash, int64_t number, size_t width, uint64_t seed)
{
    return hash(slice_of(&number, width), seed);
}

static uint64_t hash_real(hasher *hash, double real, bool single_precision, uint64_t seed)
{
    double wide = isnan(real) ? (double)NAN : real == 0 ? 0 : real;
    float narrow = (float)wide;
    return hash(single_precision ? slice_of(&narrow, sizeof narrow) : slice_of(&wide, sizeof wide), seed);
}

/* Spark hashes the days of a calendar interval when it folds a constant, and leaves them out when it reads a row. */
static uint64_t hash_calendar(hasher *hash, slice bytes, bool is_constant, uint64_t seed)
{
    calendar_interval interval;
    memcpy(&interval, bytes.data, sizeof interval);
    seed = hash_number(hash, interval.micros, 8, seed);
    if (is_constant)
        seed = hash_number(hash, interval.days, 4, seed);
    return hash_number(hash, interval.months, 4, seed);
}

static uint64_t hash_value(const sql_expr *call, const data_type *type, const value *item, uint64_t seed)
{
    hasher *hash = call->type->kind == TYPE_INT ? spark_murmur3 : xxhash;
    uint8_t scratch[UUID_TEXT_SIZE];
    if (item->is_null)
        return seed;
    if (type->refinement == REFINED_CALENDAR)
        return hash_calendar(hash, item->bytes, sql_expr_is_foldable(call), seed);
    if (type_is_nested(type)) {
        for (size_t i = 0; i < item->nested.count; i++)
            seed = hash_value(call, value_item_type(type, i), &item->nested.items[i], seed);
        return seed;
    }
    switch (type->kind) {
    case TYPE_BOOLEAN:
    case TYPE_INT:
    case TYPE_DATE:
        return hash_number(hash, item->integer, 4, seed);
    case TYPE_LONG:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return hash_number(hash, item->integer, 8, seed);
    case TYPE_TIMESTAMP_NS:
    case TYPE_TIMESTAMPTZ_NS:
        return hash_number(hash, floor_divide(item->integer, 1000), 8, seed);
    case TYPE_TIME:
        return hash_number(hash, item->integer * 1000, 8, seed);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return hash_real(hash, item->real, type->kind == TYPE_FLOAT, seed);
    case TYPE_DECIMAL:
        if (type->precision <= LONG_DECIMAL_DIGITS)
            return hash_number(hash, (int64_t)item->decimal, 8, seed);
        return hash(decimal_to_bytes(item->decimal, scratch), seed);
    case TYPE_UUID:
        uuid_to_text(item->bytes.data, (char *)scratch);
        return hash(slice_of(scratch, UUID_TEXT_SIZE - 1), seed);
    default:
        return hash(item->bytes, seed);
    }
}

static serac_status hash_arguments(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    uint64_t hash = SPARK_SEED;
    for (size_t i = 0; i < row->call->count; i++)
        hash = hash_value(row->call, row->call->args[i]->type, &args[i], hash);
    *result = VALUE_INTEGER((int64_t)hash);
    return SERAC_OK;
}

static bool is_hashable(const data_type *type)
{
    for (size_t i = 0; i < type->field_count; i++) {
        if (!is_hashable(type->fields[i].type))
            return false;
    }
    return type->kind != TYPE_MAP && type->kind != TYPE_VARIANT;
}

static serac_status resolve_hash(sql_builder *in, sql_expr *call, serac_error *error)
{
    for (size_t i = 0; i < call->count; i++) {
        if (!is_hashable(call->args[i]->type))
            return fail(error, SERAC_INVALID, "%s() takes no map or variant, because equal ones could differ in bytes",
                        in->called);
    }
    return SERAC_OK;
}

static serac_status crc32(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)error;
    *result = VALUE_INTEGER(codec_crc32(0, args[0].bytes));
    return SERAC_OK;
}

/* The digest is known by its bits, which are the option or else the second argument. */
static serac_status digest(const sql_row *row, const value *args, value *result, serac_error *error)
{
    int64_t bits = row->call->option ? row->call->option : args[1].integer ? args[1].integer : 256;
    if (!row->call->option && bits != 224 && bits != 256 && bits != 384 && bits != 512)
        return SERAC_OK;
    uint8_t bytes[64];
    TRY(crypto_digest(row->environment->context, args[0].bytes, bytes, (size_t)bits / 8, error));
    text_append_hex(row->text, slice_of(bytes, (size_t)bits / 8));
    return sql_return_text(row, result);
}

static serac_status resolve_sha2(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in, (void)error;
    const value *bits = sql_known_argument(call, 1);
    if (bits && bits->integer == 256)
        call->duckdb = "sha256($1)";
    return SERAC_OK;
}

const sql_function sql_hash_functions[] = {
    {"hash", "any, any... -> int", .kernel = hash_arguments, .resolve = resolve_hash, .flags = SQL_SEES_NULLS},
    {"xxhash64", "any, any... -> bigint", .kernel = hash_arguments, .resolve = resolve_hash, .flags = SQL_SEES_NULLS},
    {"crc32", "binary -> bigint", .kernel = crc32},
    {"md5", "binary -> string", "md5($1)", digest, .option = 128},
    {"sha1 sha", "binary -> string", "sha1($1)", digest, .option = 160},
    {"sha2", "binary, int -> string", .kernel = digest, .resolve = resolve_sha2},
    {0},
};
