"""Pruning never changes a scan's rows, and does prune."""

import math
import re
from decimal import Decimal
from random import Random

import pyarrow as pa
import pytest

from support.rows import assert_same_rows
from table.read.random_rows import KINDS, random_filter, random_nested, random_values
from table.read.tables import append_file, create_table, with_ids, write_file

pytestmark = pytest.mark.sanitize

ROWS = 600


def random_table(random):
    """The rows, the kinds of the columns that filters may test, and those columns' values for each row."""
    kinds = {name: random.choice(KINDS) for name in ("a", "b", "c", "s.x")}
    values = {name: random_values(random, kind, ROWS) for name, kind in kinds.items()}
    structs = [None if value is None and row % 2 else {"x": value} for row, value in enumerate(values["s.x"])]
    nested_type, draw = random_nested(random)
    rows = pa.table(
        {
            "id": pa.arange(0, ROWS),
            **{name: pa.array(values[name], kinds[name].type) for name in "abc"},
            "s": pa.array(structs, pa.struct({"x": kinds["s.x"].type})),
            "nested": pa.array([draw() for _ in range(ROWS)], nested_type),
        }
    )
    return rows, kinds, [dict(zip(values, cells)) for cells in zip(*values.values())]


def check_filters(serac, table, random, rows, kinds, model):
    assert_same_rows(serac.scan(table), rows)
    for _ in range(10):
        text, test = random_filter(random, kinds)
        kept = rows.filter(pa.array([test(row) is True for row in model]))
        print(text)
        assert_same_rows(serac.scan(table, "--where", text), kept)


def random_layout(random, rows):
    """Options for pyarrow's writer."""
    encodings = {
        "int": ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
        "float": ["PLAIN", "BYTE_STREAM_SPLIT"],
        "double": ["PLAIN", "BYTE_STREAM_SPLIT"],
        "string": ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"],
        "binary": ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"],
        "fixed_size_binary": ["PLAIN", "DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"],
        "bool": ["PLAIN", "RLE"],
    }
    options = {
        "row_group_size": random.choice([90, 250, ROWS]),
        "write_batch_size": random.choice([7, 32]),
        "data_page_size": random.choice([1, 200]),
        "data_page_version": random.choice(["1.0", "2.0"]),
        "compression": random.choice(["none", "snappy", "gzip", "zstd", "lz4", "brotli"]),
        "write_page_index": random.random() < 0.7,
        "write_page_checksum": random.random() < 0.5,
        "store_decimal_as_integer": random.random() < 0.5,
        "dictionary_pagesize_limit": random.choice([60, 1 << 20]),
        "bloom_filter_options": {name: {"ndv": 200} for name in "ab" if rows[name].type != pa.bool_()},
    }
    if random.random() < 0.4:
        kinds = {name: re.match("[a-z_]+", str(rows[name].type))[0] for name in ("id", "a", "b", "c")}
        chosen = {name: random.choice(encodings.get(kind, ["PLAIN"])) for name, kind in kinds.items()}
        options |= {"use_dictionary": False, "column_encoding": chosen}
    return options


def test_pruning_inside_pyarrows_files_never_changes_the_rows(serac, pyiceberg, tmp_path, soak):
    for seed in range(16 * soak):
        print("seed", seed)
        random = Random(seed)
        rows, kinds, model = random_table(random)
        table = create_table(pyiceberg, rows.schema, f"db.t{seed}")
        append_file(table, write_file(tmp_path, with_ids(table, rows), **random_layout(random, rows)))
        check_filters(serac, f"db.t{seed}", random, rows, kinds, model)


def test_pruning_by_manifest_partition_and_file_never_changes_the_rows(serac, soak):
    for seed in range(10 * soak):
        print("seed", seed)
        random = Random(-1 - seed)
        rows, kinds, model = random_table(random)
        sources = random.sample("abc", random.randint(0, 2))
        spec = [random.choice(kinds[name].transforms).format(name) for name in sources if kinds[name].transforms]
        for start in range(0, ROWS, 200):
            serac.load(f"db.t{seed}", rows.slice(start, 200), *(["--partition-by", ", ".join(spec)] if spec else []))
        check_filters(serac, f"db.t{seed}", random, rows, kinds, model)


@pytest.fixture
def table_of(pyiceberg, tmp_path):
    def make(rows, **options):
        table = create_table(pyiceberg, rows.schema)
        append_file(table, write_file(tmp_path, with_ids(table, rows), **options))

    return make


def scan_with_summary(serac, where):
    result = serac.run("scan", "db.t", "--where", where)
    return result.stdout.splitlines()[1:], result.stderr


def test_row_groups_and_pages_are_pruned_by_their_bounds(serac, table_of):
    table_of(pa.table({"x": range(1000)}), row_group_size=100, max_rows_per_page=10, write_page_index=True)
    rows, summary = scan_with_summary(serac, "x = 555")
    assert rows == ["555"] and "9 row groups" in summary and "9 pages" in summary


@pytest.mark.parametrize(
    "options", [{"use_dictionary": True}, {"use_dictionary": False, "bloom_filter_options": {"x": {"ndv": 1000}}}]
)
def test_a_dictionary_or_a_bloom_filter_prunes_what_bounds_cannot(serac, table_of, options):
    table_of(pa.table({"x": [n for group in range(5) for n in (0, 10 + group, 99)]}), row_group_size=3, **options)
    rows, summary = scan_with_summary(serac, "x = 12")
    assert rows == ["12"] and "4 row groups" in summary


def test_a_dictionary_proves_nothing_once_its_chunk_turns_plain(serac, table_of):
    table_of(pa.table({"x": range(5000)}), dictionary_pagesize_limit=100, write_batch_size=50)
    assert scan_with_summary(serac, "x = 4000")[0] == ["4000"]


def test_bounds_leave_out_nan_and_do_not_tell_the_zeros_apart(serac, table_of):
    values = [1.0, math.nan, -0.0, -0.0, 0.0, 0.0]
    table_of(pa.table({"d": values}), row_group_size=2, write_page_index=True, bloom_filter_options={"d": {"ndv": 9}})
    assert_same_rows(serac.scan("db.t", "--where", "d > 5"), [(math.nan,)])
    assert_same_rows(serac.scan("db.t", "--where", "d = 0"), [(value,) for value in values[2:]])


def test_positions_count_from_the_start_of_the_file_whatever_was_skipped(serac, table_of):
    table_of(pa.table({"x": range(50_000)}), row_group_size=20_000, max_rows_per_page=1000, write_page_index=True)
    rows = serac.scan("db.t", "--where", "x IN (5, 19999, 31234, 49999)", "--select", "x, _pos")
    assert_same_rows(rows, [(x, x) for x in (5, 19999, 31234, 49999)])


@pytest.mark.parametrize("page_index", [False, True])
@pytest.mark.parametrize("step", [3, 40, 9001])
def test_selections_reach_across_batches_and_pages(serac, table_of, page_index, step):
    count = 30_000
    rows = pa.table(
        {
            "chosen": [row % step == 1 for row in range(count)],
            "text": [None if row % 7 == 0 else f"row {row}" for row in range(count)],
            "items": [None if row % 11 == 0 else [row, None, -row][: row % 4] for row in range(count)],
        }
    )
    table_of(rows, data_page_size=5000, dictionary_pagesize_limit=20_000, write_page_index=page_index)
    assert_same_rows(serac.scan("db.t", "--where", "chosen", "--ordered"), rows.filter(rows["chosen"]), ordered=True)


@pytest.mark.parametrize("codec", ["zstd", "snappy", "none"])
def test_a_few_rows_get_their_values_from_the_start_of_a_long_dictionary_or_after_it(serac, pyiceberg, tmp_path, codec):
    numbers = [row * 7919 % 100_003 for row in range(60_000)]
    columns = {"key": numbers, "wide": numbers, "half": [n * 0.5 if n % 3 else None for n in numbers]}
    rows = pa.table(columns | {"list": [[n] * (n % 3) for n in numbers]})
    table = create_table(pyiceberg, rows.schema)
    options = {"compression": codec, "dictionary_pagesize_limit": 300_000}
    append_file(table, write_file(tmp_path, with_ids(table, rows), **options))
    for positions in [0], [5, 20_000], [30_001, 59_999], [50_000]:
        keys = ", ".join(str(numbers[position]) for position in positions)
        found = serac.scan(table.metadata_location, "--where", f"key IN ({keys})")
        assert found.cast(rows.schema).equals(rows.take(positions))


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("dictionary", [False, True])
def test_a_few_rows_get_their_values_from_the_start_of_a_long_page(serac, pyiceberg, tmp_path, version, dictionary):
    """Where the longest strings come first, the start that their count suggests is too short."""
    count = 100_000
    rows = pa.table(
        {
            "key": range(count),
            "price": pa.array(map(Decimal, range(count)), pa.decimal128(20, 2)),
            "even": [f"row {row:06}" for row in range(count)],
            "long_first": [str(row) * (20 if row < 9000 else 1) for row in range(count)],
            "long_last": [str(row) * (20 if row > 90_000 else 1) for row in range(count)],
            "gaps": [None if row % 3 else f"row {row:020}" for row in range(count)],
            "inner": [{"text": f"row {row}"} for row in range(count)],
        }
    )
    rows = rows.append_column(pa.field("required", pa.string(), nullable=False), rows["even"])
    table = create_table(pyiceberg, rows.schema)
    options = {"data_page_size": 1 << 24, "dictionary_pagesize_limit": 1 << 24, "max_rows_per_page": 60_000}
    options |= {"compression": "zstd", "data_page_version": version, "use_dictionary": dictionary}
    append_file(table, write_file(tmp_path, with_ids(table, rows), **options))
    for positions in [0], [8999], [16_383, 16_384], [7, 30_000, 60_000], [59_999, 69_361], [count - 1]:
        keys = ", ".join(map(str, positions))
        found = serac.scan(table.metadata_location, "--where", f"key IN ({keys})")
        assert found.cast(rows.schema).equals(rows.take(positions))
