"""Maintenance beside writers, and killed at any moment."""

import csv
import itertools
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.command import Serac
from support.rows import tuples
from table.maintenance.histories import FAR_FUTURE, age_all, delete_by_equality, ids, plant

COMMITS = 50
LAYOUTS = [(3, "merge-on-read"), (2, "merge-on-read"), (2, "copy-on-write")]
CREATE = """CREATE NAMESPACE db; CREATE TABLE db.t (id BIGINT, part INT, n BIGINT) PARTITIONED BY (part) TBLPROPERTIES (
    'format-version' = '{0}', 'write.delete.mode' = '{1}', 'write.merge.mode' = '{1}')"""


@pytest.mark.parametrize(("version", "mode"), LAYOUTS if "SERAC_SOAK" in os.environ else LAYOUTS[:1])
def test_no_row_is_lost_or_comes_back_beside_compaction_and_expiry(serac, soak, version, mode):
    commits = COMMITS * min(soak, 2)
    serac.sql(CREATE.format(version, mode))
    serac.sql(
        f"INSERT INTO db.t SELECT id, 0, 0 FROM range({commits + 1}); INSERT INTO db.t VALUES (-1, 1, 0), (-2, 1, 0)"
    )
    writes = [
        [f"INSERT INTO db.t VALUES ({commits + 1 + number}, {number % 3}, 0)" for number in range(commits)],
        [f"DELETE FROM db.t WHERE part = 0 AND id = {number}" for number in range(commits)],
        [
            "MERGE INTO db.t t USING (SELECT -1 AS id) s ON t.id = s.id AND t.part = 1 WHEN MATCHED THEN UPDATE SET n = t.n + 1"
        ]
        * commits,
    ]
    # Each round starts all six at once, so none can starve another.
    compact = "CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'))"
    expire = f"CALL system.expire_snapshots('db.t', {FAR_FUTURE}, 2)"
    expired_lists = 0
    with ThreadPoolExecutor(6) as pool:
        for statements in zip(*writes):
            checked = pool.submit(serac.run, "check", "db.t")
            compacted, expired, *_ = pool.map(
                lambda statement: serac.run("sql", statement).stdout, [compact, expire, *statements]
            )
            checked.result()
            assert int(next(csv.DictReader(compacted.splitlines()))["rewritten_data_files_count"]) > 0
            expired_lists += int(next(csv.DictReader(expired.splitlines()))["deleted_manifest_lists_count"])
    assert expired_lists > 3 * commits
    assert ids(serac) == [-2, -1, *range(commits, 2 * commits + 1)]
    assert tuples(serac.scan("db.t", "--where", "id = -1", "--select", "n")) == [(commits,)]
    serac.run("check", "db.t", "--deep")


PROCEDURES = [
    "rewrite_data_files('db.t', options => map('rewrite-all', 'true'))",
    "rewrite_position_delete_files('db.t', options => map('rewrite-all', 'true'))",
    "convert_equality_deletes('db.t')",
    "rewrite_manifests('db.t')",
    f"expire_snapshots('db.t', {FAR_FUTURE})",
    "remove_orphan_files('db.t')",
    "compute_table_stats('db.t')",
    "compute_partition_stats('db.t')",
    "rewrite_table_path('db.t', 'WAREHOUSE', 'file:/moved')",
]


# Preloaded, this kills the process just before its KILL_AT-th change to a file.
KILLER = """
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
static _Atomic int changes;
#define WRAP(result, name, parameters, arguments) result name parameters { \\
    if (++changes == atoi(getenv("KILL_AT"))) raise(SIGKILL); \\
    return ((result (*)parameters)dlsym(RTLD_NEXT, #name))arguments; }
WRAP(long, pwrite, (int file, const void *data, size_t size, long at), (file, data, size, at))
WRAP(long, pwrite64, (int file, const void *data, size_t size, long at), (file, data, size, at))
WRAP(int, unlink, (const char *path), (path))
WRAP(int, link, (const char *from, const char *to), (from, to))
WRAP(int, rename, (const char *from, const char *to), (from, to))
"""


@pytest.fixture(scope="module")
def killer(tmp_path_factory):
    library = tmp_path_factory.mktemp("killer") / "killer.so"
    subprocess.run(
        ["cc", "-w", "-D_GNU_SOURCE", "-shared", "-fPIC", "-xc", "-", "-o", library],
        input=KILLER,
        text=True,
        check=True,
    )
    return library


@pytest.mark.parametrize("call", PROCEDURES, ids=lambda call: call.split("(")[0])
def test_a_kill_before_any_change_to_a_file_leaves_the_same_rows(serac, killer, call):
    serac.sql(CREATE.format(2, "merge-on-read"))
    serac.sql("""INSERT INTO db.t VALUES (0, 0, 0); INSERT OVERWRITE db.t VALUES (1, 0, 0), (2, 0, 0), (3, 1, 0);
        DELETE FROM db.t WHERE id = 2; INSERT INTO db.t VALUES (4, 0, 0), (5, 0, 0)""")
    delete_by_equality(serac, "id", 5)
    plant(serac.warehouse / "db/t/data/stray")
    age_all(serac.warehouse)
    shutil.copytree(serac.warehouse, serac.folder / "before")
    command = serac.command("sql", f"CALL system.{call}".replace("WAREHOUSE", str(serac.warehouse)))
    for change in itertools.count(1):
        environment = serac.environment | {"LD_PRELOAD": str(killer), "KILL_AT": str(change)}
        result = subprocess.run(command, cwd=serac.folder, env=environment, capture_output=True)
        assert result.returncode in (0, -signal.SIGKILL), result.stderr
        assert ids(serac) == [1, 3, 4], f"killed before change {change}"
        serac.run("check", "db.t")
        if result.returncode == 0:
            break
        shutil.rmtree(serac.warehouse)
        shutil.copytree(serac.folder / "before", serac.warehouse)
    assert change > 1


def test_a_copied_warehouse_whose_first_use_is_killed_goes_on_at_the_next(serac, killer):
    serac.sql(CREATE.format(2, "merge-on-read"))
    serac.sql("INSERT INTO db.t VALUES (1, 0, 0), (2, 0, 0); DELETE FROM db.t WHERE id = 2")
    copy = Serac(serac.folder / "copy")
    before = serac.files()
    for change in itertools.count(1):
        shutil.copytree(serac.warehouse, copy.warehouse)
        environment = copy.environment | {"LD_PRELOAD": str(killer), "KILL_AT": str(change)}
        result = subprocess.run(copy.command("scan", "db.t"), cwd=copy.folder, env=environment, capture_output=True)
        assert result.returncode in (0, -signal.SIGKILL), result.stderr
        assert ids(copy) == [1], f"killed before change {change}"
        copy.sql("DROP TABLE db.t PURGE")
        assert serac.files() == before
        if result.returncode == 0:
            break
        shutil.rmtree(copy.warehouse)
    assert change > 1
