"""The warehouse that each release stored (see write.sh) opens whole, and still takes commits."""

import tarfile
from pathlib import Path

import pytest

from table.maintenance.histories import clean_up, plant

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.gz"))


@pytest.mark.sanitize
@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_a_stored_warehouse_opens_whole(serac, archive):
    with tarfile.open(archive) as stored:
        stored.extractall(serac.folder, filter="data")
    expected = (serac.folder / "rows.jsonl").read_text()
    assert serac.run("sql", "-f", "read.sql", "--format", "jsonl").stdout == expected
    for table in ("db.version_1", "db.version_2", "db.version_3", "db.streamed"):
        serac.run("check", table, "--deep")
        serac.sql(f"CALL system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))")
    assert serac.run("sql", "-f", "read.sql", "--format", "jsonl").stdout == expected


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_its_tables_are_cleaned_up_as_their_own(serac, archive):
    with tarfile.open(archive) as stored:
        stored.extractall(serac.folder, filter="data")
    folder = serac.warehouse / "db/streamed"
    stored_files = set(folder.glob("data/**/*.parquet"))
    serac.sql("TRUNCATE TABLE db.streamed")
    plant(folder / "data/orphan.parquet", days=0)
    clean_up(serac, "db.streamed", folder)
    assert stored_files and not list(folder.glob("data/**/*.parquet"))
