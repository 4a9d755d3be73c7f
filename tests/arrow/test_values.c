#include "support/unit.h"

#include "arrow/cast.h"
#include "arrow/value_text.h"

#define DECIMAL(digits, places) (&(data_type){.kind = TYPE_DECIMAL, .precision = (digits), .scale = (places)})
#define PLAIN(name) (&(data_type){.kind = TYPE_##name})

/* `expected` is NULL when the value must be refused. */
typedef struct conversion {
    const data_type *from;
    const char *text;
    const data_type *to;
    const char *expected;
} conversion;

static void check(const conversion *rows, size_t count)
{
    arena scratch = {0};
    for (const conversion *row = rows; row < rows + count; row++) {
        value item;
        assert_ok(value_parse(&scratch, row->from, slice_from_string(row->text), &item, error));
        if (!row->expected) {
            assert_fails(value_cast(&scratch, row->from, row->to, item, &item, error), SERAC_INVALID,
                         type_kind_name(row->to->kind));
            continue;
        }
        assert_ok(value_cast(&scratch, row->from, row->to, item, &item, error));
        short_text shown = value_text(row->to, &item);
        assert_string_equal(shown.text, row->expected);
    }
    arena_free(&scratch);
}

static void text_becomes_the_value_it_spells_or_is_refused(void **state)
{
    const data_type *text = PLAIN(STRING);
    const conversion rows[] = {
        {text, "-0.050", DECIMAL(3, 2), "-0.05"},
        {text, "1200", DECIMAL(6, 2), "1200.00"},
        {text, "100.10e-1", DECIMAL(6, 2), "10.01"},
        {text, "0.005", DECIMAL(3, 2), NULL},
        {text, "10", DECIMAL(3, 2), NULL},
        {text, ".", DECIMAL(3, 2), NULL},
        {text, "99999999999999999999999999999999999999", DECIMAL(38, 0), "99999999999999999999999999999999999999"},
        {text, "100000000000000000000000000000000000001", DECIMAL(38, 0), NULL},
        {text, "2147483648", PLAIN(INT), NULL},
        {text, "0.1", PLAIN(FLOAT), "0.1"},
        {text, "1.00000005960464477539063", PLAIN(FLOAT), "1.0000001"},
        {text, "1e39", PLAIN(FLOAT), NULL},
        {text, "-0", PLAIN(DOUBLE), "-0.0"},
        {text, "2024-02-29", PLAIN(DATE), "2024-02-29"},
        {text, "2023-02-29", PLAIN(DATE), NULL},
        {text, "2023-13-01", PLAIN(DATE), NULL},
        {text, "23:59:59.5", PLAIN(TIME), "23:59:59.500000"},
        {text, "1970-01-01 01:00+01:30", PLAIN(TIMESTAMPTZ), "1969-12-31T23:30:00+00:00"},
        {text, "1969-12-31T23:59:59.999999999", PLAIN(TIMESTAMP_NS), "1969-12-31T23:59:59.999999999"},
        {text, "1969-12-31T23:59:59.999999999", PLAIN(TIMESTAMP), NULL},
        {text, "2300-01-01", PLAIN(TIMESTAMP_NS), NULL},
        {text, "F79C3E09-677c-4bbd-a479-3f349cb785e7", PLAIN(UUID), "f79c3e09-677c-4bbd-a479-3f349cb785e7"},
    };
    check(rows, COUNT_OF(rows));
}

static void a_cast_never_loses_a_value(void **state)
{
    const conversion rows[] = {
        {PLAIN(LONG), "-2147483648", PLAIN(INT), "-2147483648"},
        {PLAIN(LONG), "2147483648", PLAIN(INT), NULL},
        {PLAIN(LONG), "9007199254740993", PLAIN(DOUBLE), NULL},
        {PLAIN(DOUBLE), "1.5", PLAIN(LONG), NULL},
        {PLAIN(DOUBLE), "9223372036854775808", PLAIN(LONG), NULL},
        {PLAIN(DOUBLE), "19.99", DECIMAL(10, 2), "19.99"},
        {DECIMAL(10, 3), "1.500", DECIMAL(4, 1), "1.5"},
        {DECIMAL(10, 3), "1.501", DECIMAL(4, 1), NULL},
        {PLAIN(INT), "100", DECIMAL(4, 2), NULL},
        {PLAIN(DATE), "1969-12-31", PLAIN(TIMESTAMP_NS), "1969-12-31T00:00:00"},
        {PLAIN(TIMESTAMP), "2020-01-01 10:00", PLAIN(DATE), NULL},
        {PLAIN(BINARY), "ff", PLAIN(STRING), NULL},
        {PLAIN(BOOLEAN), "true", PLAIN(INT), NULL},
    };
    check(rows, COUNT_OF(rows));
}

static void decimal_bytes_are_signed_and_shortest(void **state)
{
    uint8_t bytes[16];
    int128 unscaled;
    assert_true(slice_equal(decimal_to_bytes(-500, bytes), slice_of("\xfe\x0c", 2)));
    assert_true(slice_equal(decimal_to_bytes(128, bytes), slice_of("\x00\x80", 2)));
    assert_true(decimal_from_bytes(slice_of("\xfe\x0c", 2), &unscaled));
    assert_int_equal((int64_t)unscaled, -500);
    assert_int_equal(decimal_byte_width(9), 4);
    assert_int_equal(decimal_byte_width(19), 9);
    assert_int_equal(decimal_byte_width(38), 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_becomes_the_value_it_spells_or_is_refused),
        cmocka_unit_test(a_cast_never_loses_a_value),
        cmocka_unit_test(decimal_bytes_are_signed_and_shortest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
