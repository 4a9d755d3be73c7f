"""Arguments, options, help and exit statuses."""

import re
import sqlite3
from contextlib import closing

import pyarrow as pa
import pytest

from support.rows import assert_same_rows

pytestmark = pytest.mark.sanitize

ROWS = pa.table({"id": [1, 2, 3]})


def test_version_is_one_line(serac):
    assert re.fullmatch(r"serac \d+\.\d+\.\d+\n", serac.run("--version").stdout)


def test_every_command_has_help(serac):
    listing = serac.run("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    commands = [line.split()[0] for line in listing.splitlines()]
    assert {"sql", "load", "scan", "plan", "describe"} <= set(commands)
    for command in commands:
        text = serac.run("help", command).stdout
        assert text.startswith(f"Usage: serac {command} ")
        assert serac.run(command, "-h").stdout == text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("scna t", "unknown command 'scna'; did you mean 'scan'?"),
        ("scan", "scan needs TABLE"),
        ("scan t u", "unexpected argument 'u'"),
        ("scan t --wher x", "unknown option --wher; did you mean --where?"),
        ("scan t --where", "--where needs a value"),
        ("scan t --where a --where b", "--where is given twice"),
        ("scan t --limit -1", "--limit needs a whole number"),
        ("scan t --select a,,b", "--select has an empty name"),
        ("scan t --format xml", "unknown format 'xml'"),
        ("scan t --threads 0", "--threads needs a whole number of 1 or more"),
        ("scan t --memory lots", "--memory needs a size"),
        ("scan t --memory 512", "--memory must be 1MB or more"),
        ("scan t --relocate a=b", "--relocate needs the path of a metadata file"),
        ("load t x.parquet --overwrite=no", "--overwrite takes no value"),
        ("load t --overwrite --overwrite-partitions", "give either"),
    ],
)
def test_wrong_usage_exits_with_2(serac, arguments, message):
    assert message in serac.fails(*arguments.split(), status=2)
    assert not serac.warehouse.exists()


@pytest.mark.parametrize("option", [["--set", "hunter2"], ["--sett=token=hunter2"]])
def test_mistyped_setting_is_not_echoed(serac, option):
    assert "hunter2" not in serac.fails("scan", "t", *option, status=2)


def test_options_go_anywhere(serac):
    source = serac.parquet("-rows.parquet", ROWS)
    serac.run("--warehouse", "elsewhere", "load", "--threads=1", "db.t", "--memory", "0.5GB", "--", source.name)
    assert not serac.warehouse.exists()
    result = serac.run("--format", "jsonl", "scan", "--where=id = 2", "db.t", "--warehouse", "elsewhere")
    assert result.stdout == '{"id":2}\n'


def test_a_name_may_start_with_its_catalog(serac):
    serac.load("default.db.t", ROWS)
    assert_same_rows(serac.scan("db.t"), ROWS)


def test_a_commit_that_never_wins_exits_with_3_and_leaves_no_files(serac):
    serac.load("db.t", ROWS, "--property", "commit.retry.num-retries=1", "--property", "commit.retry.min-wait-ms=1")
    files = serac.files()
    with closing(sqlite3.connect(serac.warehouse / "catalog.db")) as catalog:
        catalog.execute("CREATE TRIGGER lose BEFORE UPDATE ON iceberg_tables BEGIN SELECT RAISE(IGNORE); END")
    assert "db.t" in serac.fails("load", "db.t", serac.parquet("rows.parquet", ROWS), status=3)
    assert serac.files() == files
