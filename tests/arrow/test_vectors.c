/* Kernels on random types and rows must agree with the same operation on plain values. */
#include "support/unit.h"

#include "arrow/builder.h"
#include "arrow/conform.h"
#include "arrow/export.h"
#include "arrow/import.h"
#include "arrow/select.h"
#include "base/random.h"

#define ROUNDS 300
#define MOST_ROWS 150

typedef struct sample {
    arena arena;
    uint64_t seed;
    const data_type *type;
    value rows[MOST_ROWS];
    size_t count;
    vector *column;
} sample;

static size_t pick(sample *from, size_t count)
{
    return random_next(&from->seed) % count;
}

static const data_type *random_type(sample *from, int depth)
{
    static const char *const names[] = {"a", "b", "c", "element", "key", "value"};
    type_kind kind = (type_kind)(depth > 0 && pick(from, 2) ? TYPE_STRUCT + pick(from, 3) : pick(from, TYPE_STRUCT));
    if (kind == TYPE_DECIMAL || kind == TYPE_FIXED)
        return kind == TYPE_FIXED ? type_fixed(&from->arena, 3) : type_decimal(&from->arena, 20, 2);
    if (kind < TYPE_STRUCT)
        return type_of(kind);
    size_t count = kind == TYPE_STRUCT ? 3 : kind == TYPE_LIST ? 1 : 2;
    field *fields = arena_new(&from->arena, field, count);
    for (size_t i = 0; i < count; i++) {
        bool is_key = kind == TYPE_MAP && i == 0;
        fields[i] = (field){(int32_t)i, names[i + (kind == TYPE_STRUCT ? 0 : count + 2)],
                            is_key ? type_of(TYPE_STRING) : random_type(from, depth - 1), is_key};
    }
    return type_nested(&from->arena, kind, fields, count);
}

static value random_value(sample *from, const data_type *type, bool required)
{
    static const char letters[] = "the quick brown fox jumps over the lazy dog, and then over the other lazy dog";
    type_layout layout = type_kind_layout(type->kind);
    if (layout == LAYOUT_NULL || (!required && pick(from, 4) == 0))
        return VALUE_NULL;
    if (layout == LAYOUT_FLOAT || layout == LAYOUT_DOUBLE)
        return VALUE_REAL((double)pick(from, 1000) / 8);
    if (layout == LAYOUT_DECIMAL)
        return VALUE_DECIMAL((int64_t)random_next(&from->seed));
    if (layout < LAYOUT_FIXED)
        return VALUE_INTEGER((int64_t)pick(from, layout == LAYOUT_BITS ? 2 : 100000));
    if (layout < LAYOUT_STRUCT)
        return VALUE_BYTES(
            slice_of(letters + pick(from, 20), type_width(type) ? (size_t)type_width(type) : pick(from, 50)));
    const data_type *storage = type_storage(type);
    size_t count = storage->field_count * (layout == LAYOUT_LIST ? pick(from, 4) : 1);
    value *items = arena_new(&from->arena, value, count);
    for (size_t i = 0; i < count; i++)
        items[i] = random_value(from, value_item_type(type, i), storage->fields[i % storage->field_count].required);
    return VALUE_NESTED(items, count);
}

static void make_sample(sample *made, uint64_t seed)
{
    *made = (sample){.seed = seed};
    made->type = random_type(made, 3);
    made->count = 1 + pick(made, MOST_ROWS);
    for (size_t i = 0; i < made->count; i++)
        made->rows[i] = random_value(made, made->type, seed % 5 == 0);
    assert_ok(vector_of_values(made->type, made->rows, made->count, &made->column, error));
}

static void free_sample(sample *made)
{
    vector_release(made->column);
    arena_free(&made->arena);
}

/* Releases `column`. */
static void expect_rows(sample *from, vector *column, const value *rows, size_t count)
{
    size_t null_count = 0;
    assert_int_equal(column->length, count);
    for (size_t i = 0; i < count; i++) {
        value found;
        assert_true(vector_value(&from->arena, column, i, &found));
        assert_int_equal(value_compare(from->type, &found, &rows[i]), 0);
        null_count += rows[i].is_null;
    }
    assert_int_equal(column->null_count, null_count);
    vector_release(column);
}

static void take_gives_the_rows_named(void **state)
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        sample from;
        make_sample(&from, seed);
        uint32_t rows[MOST_ROWS];
        value expected[MOST_ROWS];
        size_t count = pick(&from, MOST_ROWS);
        for (size_t i = 0; i < count; i++) {
            rows[i] = (uint32_t)pick(&from, from.count);
            expected[i] = from.rows[rows[i]];
        }
        vector *taken;
        assert_ok(vector_take(from.column, rows, count, &taken, error));
        expect_rows(&from, taken, expected, count);
        free_sample(&from);
    }
}

static void slices_joined_again_give_the_whole(void **state)
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        sample from;
        make_sample(&from, seed);
        size_t cut = pick(&from, from.count + 1);
        vector *parts[2];
        vector *whole;
        assert_ok(vector_slice(from.column, 0, cut, &parts[0], error));
        assert_ok(vector_slice(from.column, cut, from.count - cut, &parts[1], error));
        assert_ok(vector_concat(from.type, parts, 2, &whole, error));
        expect_rows(&from, parts[0], from.rows, cut);
        expect_rows(&from, parts[1], from.rows + cut, from.count - cut);
        expect_rows(&from, whole, from.rows, from.count);
        free_sample(&from);
    }
}

static void types_and_rows_survive_the_arrow_interface_at_any_offset(void **state)
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        sample from;
        make_sample(&from, seed);
        struct ArrowSchema schema;
        struct ArrowArray array;
        const data_type *type;
        vector *imported;
        assert_ok(arrow_export_type(from.type, &schema, error));
        assert_ok(arrow_export_vector(from.column, &array, error));
        array.offset = (int64_t)pick(&from, from.count);
        array.length -= array.offset;
        array.null_count = array.null_count ? -1 : 0;
        assert_ok(arrow_import_type(&from.arena, &schema, &type, error));
        assert_true(type_equal(type, from.type));
        assert_ok(arrow_import_vector(&schema, type, &array, &imported, error));
        expect_rows(&from, imported, from.rows + array.offset, (size_t)array.length);
        schema.release(&schema);
        array.release(&array);
        free_sample(&from);
    }
}

static void a_required_field_may_be_null_only_inside_a_null(void **state)
{
    field element = {3, "element", type_of(TYPE_INT), true};
    field member = {2, "sizes", &(data_type){.kind = TYPE_LIST, .fields = &element, .field_count = 1}, true};
    field column = {1, "box", &(data_type){.kind = TYPE_STRUCT, .fields = &member, .field_count = 1}, false};
    data_type row = {.kind = TYPE_STRUCT, .fields = &column, .field_count = 1};
    value sizes[] = {VALUE_INTEGER(1), VALUE_NULL};
    value lists[] = {VALUE_NESTED(sizes, 1), VALUE_NESTED(sizes, 2)};
    value boxes[] = {VALUE_NULL, VALUE_NESTED(&lists[0], 1), VALUE_NESTED(&lists[1], 1)};
    value rows[] = {VALUE_NESTED(&boxes[0], 1), VALUE_NESTED(&boxes[1], 1), VALUE_NESTED(&boxes[2], 1)};
    arena scratch = {0};
    const conform_plan *plan;
    vector *batch;
    vector *fitted;
    assert_ok(conform_prepare(&scratch, &row, &row, &plan, error));
    assert_ok(vector_of_values(&row, rows, 2, &batch, error));
    assert_ok(conform_batch(plan, batch, 100, &fitted, error));
    vector_release(fitted);
    vector_release(batch);
    assert_ok(vector_of_values(&row, rows, 3, &batch, error));
    assert_fails(conform_batch(plan, batch, 100, &fitted, error), SERAC_INVALID,
                 "column box.sizes.element is required, but row 103 has a null");
    vector_release(batch);
    arena_free(&scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(take_gives_the_rows_named),
        cmocka_unit_test(slices_joined_again_give_the_whole),
        cmocka_unit_test(types_and_rows_survive_the_arrow_interface_at_any_offset),
        cmocka_unit_test(a_required_field_may_be_null_only_inside_a_null),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
