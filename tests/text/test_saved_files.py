"""`serac load` of CSV, TSV and JSON as people save them."""

import datetime
import gzip
from decimal import Decimal

import pyarrow as pa
import pytest

from support.rows import assert_same_rows, tuples

pytestmark = pytest.mark.sanitize

CLEAN = (
    'id,name,amount,shipped,paid,zip\n1,"Müller, Bo",1234.50,2024-01-15,true,01234\n2,,-7.25,2024-02-03,false,99501\n'
)
ROWS = [
    (1, "Müller, Bo", 1234.5, datetime.date(2024, 1, 15), True, "01234"),
    (2, None, -7.25, datetime.date(2024, 2, 3), False, "99501"),
]
GERMAN = (
    "id;name;amount;shipped;paid;zip\r\n1;Müller, Bo;1.234,50;15.01.2024;TRUE;01234\r\n2;;7,25-;03.02.2024;FALSE;99501"
)
AMERICAN = (
    'id,name,amount,shipped,paid,zip\n1,"Müller, Bo","1,234.50",1/15/2024,true,01234\n2,,(7.25),2/3/2024,false,99501\n'
)
SAVED = {
    "clean.csv": CLEAN,
    "marked.CSV": "\ufeff" + CLEAN.replace("\n", "\r\n", 1),
    "titled.csv": "Orders,,,,,\nExported,2024-03-01\n\n" + CLEAN.replace("\n2", "\n  \n,,,,,\n2"),
    "spaced.csv": CLEAN.replace(",", ", ").replace(",  Bo", ", Bo"),
    "trailing.csv": CLEAN.replace("\n", ",\n"),
    "named months.txt": CLEAN.replace("2024-01-15", "15 Jan 2024").replace("2024-02-03", '"February 3, 2024"'),
    "excel[1].csv": "sep=;\n" + GERMAN,
    "german.csv": GERMAN,
    "american.csv": AMERICAN,
    "tabs.tsv": GERMAN.replace(";", "\t"),
    "lines.jsonl": '{"id": 1, "name": "Müller, Bo", "amount": 1234.5, "shipped": "2024-01-15", "paid": true, "zip": "01234"}'
    '\n\n{"zip": "99501", "id": 2, "amount": -7.25, "shipped": "2024-02-03", "paid": false}',
}


def write(serac, name, text):
    (serac.folder / name).parent.mkdir(parents=True, exist_ok=True)
    (serac.folder / name).write_bytes(text.encode())
    return name


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_rows_of_a_clean_one(serac, name):
    serac.load("t", write(serac, name, SAVED[name]))
    rows = serac.scan("t")
    assert rows.schema.types == [pa.int64(), pa.string(), pa.float64(), pa.date32(), pa.bool_(), pa.string()]
    assert_same_rows(rows, ROWS, ordered=True)


def test_compressed_files_and_folders_are_one_snapshot_in_the_types_of_the_table(serac):
    serac.sql("CREATE TABLE t (ID INT, amount DECIMAL(20, 2), at TIMESTAMPTZ, year INT, tags MAP<STRING, INT>)")
    write(serac, "in/year=2023/a.json", '[{"id": 1, "amount": "123456789012345678.91", "tags": {"k": 1}}]')
    (serac.folder / "in/year=2024").mkdir()
    (serac.folder / "in/year=2024/b.csv.gz").write_bytes(gzip.compress(b"at,id,amount\n1/15/2024 3:04 PM,2.0,n/a\n"))
    with pa.CompressedOutputStream(serac.folder / "in/year=2024/c.jsonl.zst", "zstd") as out:
        out.write(b'{"id": "3", "at": "2024-01-15T17:04:00+02:00"}\n')
    serac.load("t", "in")
    at = datetime.datetime(2024, 1, 15, 15, 4, tzinfo=datetime.timezone.utc)
    first = (1, Decimal("123456789012345678.91"), None, 2023, [("k", 1)])
    assert_same_rows(serac.scan("t"), [first, (2, None, at, 2024, None), (3, None, at, 2024, None)])
    assert len(serac.metadata("default.t")["snapshots"]) == 1
    serac.load("t", write(serac, "long.json", '{"amount": 123456789012345678.91}'), "--overwrite")
    assert serac.scan("t")["amount"].to_pylist() == [Decimal("123456789012345678.91")]


@pytest.mark.parametrize(
    ("text", "message", "option", "rows"),
    [
        ("a,b\n1,01/02/2024\n", "line 2, column b: '01/02/2024'", "--date-order=mdy", [(1, datetime.date(2024, 1, 2))]),
        ("a;b\n1;1,234\n", "line 2, column b: '1,234'", "--decimal=,", [(1, 1.234)]),
        ("1,x\n2,y\n", "seems to be data", "--no-header", [(1, "x"), (2, "y")]),
        ("a,b\n1,2\n3,4\nTotal,6\n", "line 4 seems to hold", "--column=a=string", [("1", 2), ("3", 4), ("Total", 6)]),
        ("a,b\n1,2\n3\n", "line 3: the row, which starts with '3', has fewer than 2 cells", None, None),
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4: cell 3 has '7'", None, None),
        ("a,A\n1,2\n", "the column A twice", None, None),
        ("", "the file is empty", None, None),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause_and_the_fix(serac, text, message, option, rows):
    failure = serac.fails("load", "t", write(serac, "a.csv", text))
    assert message in failure
    assert not serac.files()
    if option:
        assert option.partition("=")[0] in failure
        serac.load("t", "a.csv", option)
        assert tuples(serac.scan("t")) == rows


def test_types_come_from_every_row_and_a_misfit_names_its_place(serac):
    write(serac, "a.csv", "n,text\n" + '1," two\nlines "\n' * 30_000 + "1.5,x\n")
    serac.load("t", "a.csv")
    assert tuples(serac.sql("SELECT sum(n), min(text) FROM t")) == [(30_001.5, " two\nlines ")]
    serac.sql("CREATE TABLE u (n INT, text STRING)")
    assert "a.csv: line 60002, column n: " in serac.fails("load", "u", "a.csv")
    assert len(serac.scan("u")) == 0


def test_amounts_with_a_currency_stay_text_and_the_load_says_so(serac):
    (serac.folder / "money.csv").write_text("id,amount\n1,$12.50\n2,$3\n")
    assert "column amount is a string, because line 2 has '$12.50'" in serac.load("t", "money.csv").stderr
    assert serac.scan("t")["amount"].to_pylist() == ["$12.50", "$3"]
