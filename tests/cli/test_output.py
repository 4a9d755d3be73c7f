"""The output formats, and where they go."""

import contextlib
import datetime
import io
import json
import os
import pty
import re
import select
import signal
from decimal import Decimal

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from interop.samples import sample
from support.rows import assert_same_rows, from_ipc

pytestmark = pytest.mark.sanitize

ROWS = pa.table(
    {
        "id": [1, 20, None],
        "note, quoted": ['say "hi",\nthen go', "", None],
        "amount": [Decimal("1.50"), Decimal("-0.05"), None],
        "day": [datetime.date(2024, 6, 15), None, None],
        "tags": [["a", None], [], None],
    }
)
MANY = pa.table({"id": range(50_000), "text": [f'row "{number}"' for number in range(50_000)]})


def read_screen(screen):
    shown = b""
    with contextlib.suppress(OSError):  # A terminal ends with an error, not with an empty read.
        while part := screen.read(65536):
            shown += part
    return shown.decode().replace("\r\n", "\n")


def on_terminal(serac, *arguments, status=0):
    ours, theirs = pty.openpty()
    with serac.start(*arguments, stdout=theirs, stderr=theirs) as process, open(ours, "rb", 0) as screen:
        os.close(theirs)
        shown = read_screen(screen)
    assert process.returncode == status, shown
    return shown


def test_a_pipe_gets_csv_where_null_differs_from_empty_text(serac):
    serac.load("t", ROWS)
    assert serac.run("scan", "t").stdout == (
        'id,"note, quoted",amount,day,tags\n1,"say ""hi"",\nthen go",1.50,2024-06-15,"[""a"",null]"\n20,"",-0.05,,[]\n,,,,\n'
    )


FORMULAS = ["=SUM(1,2)", "=1", "-2+3", "+A1", "-$B$2", "@SUM(1)", "+cmd|' /C calc'!A0", "\t=1+1", " =1", "'=1", "''=1"]
HARMLESS = ["-5", "-1.5e+10", "+44 20 7946", "+1 (555) 010-2030", "-5 kg", "-$5", "@alice", "-", "=", "'tis", "a=b"]


def test_formulas_are_escaped_and_load_back_exactly(serac):
    rows = pa.table({"=a": FORMULAS + HARMLESS, "n": [-1] * len(FORMULAS + HARMLESS)})
    serac.load("t", rows)
    for options, mark in [((), "'"), (("--escape-formulas",), "'"), (("--no-escape-formulas",), "")]:
        serac.run("scan", "t", "-o", "out.csv", *options)
        written = pyarrow.csv.read_csv(serac.folder / "out.csv")
        assert written.to_pydict()[mark + "=a"] == [mark + text for text in FORMULAS] + HARMLESS
        serac.load("copy", "out.csv", "--overwrite", *options)
        assert serac.scan("copy").to_pydict() == rows.to_pydict()


def test_a_terminal_gets_aligned_columns_and_no_control_characters(serac):
    serac.load("t", pa.table({"name": ["氷山", "\x1b[2Ja\n", None], "n": [1, 200, None]}))
    assert on_terminal(serac, "scan", "t", "--quiet").splitlines() == [
        " name       │    n",
        "────────────┼──────",
        " 氷山       │    1",
        " \\x1b[2Ja\\n │  200",
        " NULL       │ NULL",
    ]


def test_a_terminal_shows_progress_and_then_erases_it(serac):
    ours, theirs = pty.openpty()
    with serac.start("load", "t", stderr=theirs) as process, open(ours, "rb", 0) as screen:
        with pa.ipc.new_stream(process.stdin, MANY.schema) as stream:
            while not select.select([screen], [], [], 0.05)[0]:
                stream.write_table(MANY.slice(0, 10_000))
                process.stdin.flush()
        process.communicate()
        os.close(theirs)
        shown = read_screen(screen)
    assert re.match(r"(\r\x1b\[K[^\r]+)+\r\x1b\[KCreated t.\nLoaded ", shown), shown


def test_binary_formats_are_not_written_to_a_terminal(serac):
    assert "not for a terminal" in on_terminal(serac, "scan", "t", "--format", "parquet", status=2)


@pytest.mark.parametrize("rows", [MANY, MANY.slice(0, 0)], ids=["many rows", "no rows"])
def test_every_format_holds_every_row(serac, rows):
    serac.load("t", rows)

    def scan(name):
        return serac.run("scan", "t", "--format", name, "--ordered").output

    assert json.loads(scan("json")) == rows.to_pylist()
    assert [json.loads(line) for line in scan("jsonl").splitlines()] == rows.to_pylist()
    assert pyarrow.csv.read_csv(io.BytesIO(scan("csv"))).to_pydict() == rows.to_pydict()
    assert pq.read_table(io.BytesIO(scan("parquet"))).to_pydict() == rows.to_pydict()
    assert from_ipc(scan("arrow")).to_pydict() == rows.to_pydict()
    assert scan("table").count(b'row "') == len(rows)


def test_every_type_survives_the_binary_formats_and_is_valid_json(serac):
    serac.load("t", sample(3))
    serac.run("scan", "t", "--output", "rows.parquet")
    serac.run("scan", "t", "-o", "rows.arrow")
    assert_same_rows(pq.read_table(serac.folder / "rows.parquet"), sample(3))
    serac.load("copy", "rows.arrow")
    assert_same_rows(serac.scan("copy"), sample(3))
    text = serac.run("scan", "t", "--format", "json").stdout
    assert [row["id"] for row in json.loads(text, parse_constant=pytest.fail)] == list(range(6))


def test_a_failed_command_leaves_the_output_file_as_it_was(serac):
    (serac.folder / "out.csv").write_text("earlier")
    serac.fails("scan", "absent", "--output", "out.csv")
    assert [(path.name, path.read_text()) for path in serac.folder.iterdir()] == [("out.csv", "earlier")]


def test_a_reader_that_leaves_ends_the_scan_silently(serac):
    serac.load("t", pa.concat_tables([MANY] * 4))
    with serac.start("scan", "t") as process:
        assert process.stdout.readline() == b"id,text\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE
