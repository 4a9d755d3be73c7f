/* The parsers inside SQL's functions. An input is a function's name and two strings, with a zero byte after each but
 * the last. The strings are constants, so the call is computed while it is analysed. */
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "sql/analyze/analyze.h"

#define EVERY_TYPE                                                                                                     \
    "'a struct<b:tinyint,c:decimal(9,2),d:date,e:timestamp,f:float>, g array<string>, h map<string,boolean>'"

static const char *const calls[] = {
    "regexp_replace(_1, _2, _1)",
    "split(_1, _2)",
    "like(_1, _2)",
    "parse_url(_1, 'QUERY', _2)",
    "initcap(url_decode(_1))",
    "decode(unbase64(_1), _2)",
    "to_number(_1, _2)",
    "to_char(decimal(_1), _2)",
    "format_number(double(_1), _2)",
    "format_string(_2, _1, -1.5D, 7Y)",
    "get_json_object(_1, _2)",
    ("from_json(_1, " EVERY_TYPE ", map(_2, 'true'))"),
    "schema_of_json(_1, map(_2, 'true'))",
    "schema_of_variant(variant_get(parse_json(_1), _2))",
    "to_json(try_variant_get(parse_json(_1), '$', _2))",
    "to_csv(from_csv(_1, 'a int, b string, c double', map('escape', _2)))",
    "schema_of_csv(_1, map('sep', _2))",
    "xpath_string(_1, _2)",
    ("to_xml(from_xml(_1, " EVERY_TYPE "))"),
    "schema_of_xml(_1)",
};

/* Each string gets an allocation of its own size, so that a read past its end is caught. */
static value take_string(slice *rest)
{
    const uint8_t *end = rest->size ? memchr(rest->data, 0, rest->size) : NULL;
    size_t size = end ? (size_t)(end - rest->data) : rest->size;
    uint8_t *copy = malloc(size);
    memcpy(copy, rest->data, size);
    *rest = slice_of(rest->data + size + (end != NULL), rest->size - size - (end != NULL));
    return VALUE_BYTES(slice_of(copy, size));
}

static void compute(const char *call, value first, value second)
{
    arena arena = {0};
    sql_environment environment = {.zone_name = "UTC"};
    sql_analyzer *analyzer;
    if (sql_analyzer_alone(&arena, &environment, call, &analyzer, NULL) == SERAC_OK) {
        sql_builder in = sql_builder_at(analyzer, 0);
        const sql_expr *args[2];
        if (sql_constant(&in, type_of(TYPE_STRING), first, &args[0], NULL) == SERAC_OK &&
            sql_constant(&in, type_of(TYPE_STRING), second, &args[1], NULL) == SERAC_OK)
            sql_expand(&in, call, args, 2, &(const sql_expr *){0}, &(serac_error){0});
        sql_analyzer_release(analyzer);
    }
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    slice rest = slice_of(data, size);
    value strings[3];
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        strings[i] = take_string(&rest);
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (slice_equal(strings[0].bytes, slice_of(calls[i], strcspn(calls[i], "("))))
            compute(calls[i], strings[1], strings[2]);
    }
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        free((void *)strings[i].bytes.data);
    return 0;
}
