"""The types that text gives new columns, and the values that typed columns take."""

import datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from support.rows import assert_same_rows, tuples

pytestmark = pytest.mark.sanitize

KEPT_AS_TEXT = [
    ["007", "8"],
    ["+4930", "1"],
    ["12E3", "5"],
    ["192.168.100.200", "100.100.100.100"],
    ["Nan", "Inf"],
    ["0x1F", "1_000"],
    ["1" * 39, "1"],
    ["1e400", "1.5"],
    ["1e-400", "1.5"],
    ["NA", "None"],
    ["true", "1"],
    ["2024-02-30", "2024-01-01"],
    ["1,5", "1.5"],
    ["0001-01-01T00:00:00.000000001", "2024-01-01"],
]
TYPED = [
    (["9223372036854775807", "-9223372036854775808"], pa.int64(), [2**63 - 1, -(2**63)]),
    (["9223372036854775808", "1"], pa.decimal128(38, 0), [2**63, 1]),
    (["1234567890123456.78", "1"], pa.decimal128(38, 2), [Decimal("1234567890123456.78"), 1]),
    (["9007199254740993", "0.5"], pa.decimal128(38, 1), [2**53 + 1, Decimal("0.5")]),
    (["0.10000000000000001", "NA"], pa.decimal128(38, 17), [Decimal("0.10000000000000001"), None]),
    (["0.30000000000000004", "5e-324"], pa.float64(), [0.1 + 0.2, 5e-324]),
    (["12E3", "0.5"], pa.float64(), [12000.0, 0.5]),
    (["-inf", "1"], pa.float64(), [float("-inf"), 1.0]),
    (["2024-01-31", "2024-01-31 01:00"], pa.timestamp("us"), [datetime.datetime(2024, 1, 31, hour) for hour in (0, 1)]),
]


def test_a_type_is_inferred_only_when_every_value_survives_it(serac):
    columns = [*KEPT_AS_TEXT, *(cells for cells, _, _ in TYPED)]
    lines = [[f"c{n}" for n in range(len(columns))], *zip(*columns)]
    serac.run("load", "t", stdin="".join("|".join(line) + "\n" for line in lines))
    rows = serac.scan("t")
    expected = [(pa.string(), cells) for cells in KEPT_AS_TEXT] + [(kind, values) for _, kind, values in TYPED]
    assert [(column.type, column.to_pylist()) for column in rows.columns] == expected


LATE = [
    ("1", "1.5", [1.0, 1.5]),
    ("1.50", "n/a?", ["1.50", "n/a?"]),
    ("1", "1" * 20, [1, int("1" * 20)]),
    ("", "5", [None, 5]),
    ("1.234", "1.234,5", [1234.0, 1234.5]),
    ("01/02/2024", "01/13/2024", [datetime.date(2024, 1, 2), datetime.date(2024, 1, 13)]),
]


@pytest.mark.parametrize("source", ["a.csv", "-"])
@pytest.mark.parametrize(("early", "late", "values"), LATE)
def test_a_late_value_widens_the_column_of_every_earlier_row(serac, source, early, late, values):
    text = "id|x\n" + f"1|{early}\n" * 150_000 + f"2|{late}\n"
    (serac.folder / "a.csv").write_text(text)
    serac.run("load", "t", source, "--memory", "32MB", stdin=text if source == "-" else "")
    assert_same_rows(
        serac.scan("t").group_by(["id", "x"]).aggregate([([], "count_all")]),
        [(1, values[0], 150_000), (2, values[1], 1)],
    )
    assert (
        len(serac.metadata("default.t")["snapshots"])
        == len([path for path in serac.files() if path.suffix == ".parquet"])
        == 1
    )


def test_a_late_cell_settles_the_style_of_a_typed_column_and_a_late_key_the_partitioning(serac):
    serac.sql("CREATE TABLE t (day DATE)")
    serac.run("load", "t", stdin="day\n" + "01/02/2024\n" * 100_000 + "01/13/2024\n")
    assert set(serac.scan("t")["day"].to_pylist()) == {datetime.date(2024, 1, 2), datetime.date(2024, 1, 13)}
    serac.run("load", "u", "--partition-by", "month(day)", stdin='{"id": 1}\n' * 100_000 + '{"day": "2024-01-13"}\n')
    assert len(serac.plan("u")) == 2


@pytest.mark.parametrize(
    ("kind", "fits", "misfit", "widened"),
    [
        ("INT", "12.0", "3000000000", 3_000_000_000),
        ("FLOAT", "0.100000001", "16777217", 16777217.0),
        ("FLOAT", "0.10000000149011612", "0.123456789012", 0.123456789012),
        ("DECIMAL(4, 2)", "1.500", "123.45", Decimal("123.45")),
        ("DECIMAL(4, 2)", "1e1", "1.234", None),
        ("DOUBLE", "0.10000000000000001", "9007199254740993", None),
        ("DATE", "2024-01-31 00:00:00", "2024-01-31 12:00:00", None),
        ("TIMESTAMP", "2024-01-31T00:00:00.123456000", "2024-01-31T00:00:00.1234567", None),
    ],
)
def test_a_typed_column_refuses_what_it_would_change_and_evolve_widens_it(serac, kind, fits, misfit, widened):
    serac.sql(f"CREATE TABLE t (x {kind})")
    serac.run("load", "t", stdin=f"x\n{fits}\n")
    assert f"line 2, column x: '{misfit}'" in serac.fails("load", "t", stdin=f"x\n{misfit}\n")
    serac.run("load", "t", "--evolve", "--overwrite", stdin=f"x\n{misfit}\n", status=0 if widened else 1)
    assert not widened or tuples(serac.scan("t")) == [(widened,)]
