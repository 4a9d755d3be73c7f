"""Eight processes on one table."""

import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.rows import tuples
from table.write.tables import properties

WRITERS = 8
ACCOUNTS = 64


def transfer(chooser):
    payer, payee = chooser.sample(range(ACCOUNTS), 2)
    amount = chooser.randint(1, 9)
    if chooser.random() < 0.5:
        change = f"CASE id WHEN {payer} THEN -{amount} ELSE {amount} END"
        return f"UPDATE t SET amount = amount + {change} WHERE id IN ({payer}, {payee})"
    return f"""MERGE INTO t USING (VALUES ({payer}, -{amount}), ({payee}, {amount})) s(id, change) ON t.id = s.id
               WHEN MATCHED THEN UPDATE SET amount = t.amount + s.change"""


def land_transfers(serac, seed, count):
    chooser = random.Random(seed)
    serac.run("--threads", "1", "sql", "; ".join(transfer(chooser) for _ in range(count)))


def check_transfers(serac, layout, commits):
    serac.sql(f"""CREATE TABLE t (id BIGINT, amount BIGINT) PARTITIONED BY (truncate(2, id)) {properties(layout)};
                  INSERT INTO t SELECT id, 100 FROM range({ACCOUNTS})""")
    with ThreadPoolExecutor(WRITERS) as pool:
        list(pool.map(lambda seed: land_transfers(serac, seed, commits), range(WRITERS)))
    snapshots = [snapshot["snapshot-id"] for snapshot in serac.metadata("default.t")["snapshots"]]
    assert len(snapshots) == 1 + WRITERS * commits
    for start in range(0, len(snapshots), 100):
        versions = (
            f"SELECT count(*), sum(amount) FROM t VERSION AS OF {key}" for key in snapshots[start : start + 100]
        )
        assert tuples(serac.sql(f"SELECT DISTINCT * FROM ({' UNION ALL '.join(versions)})")) == [
            (ACCOUNTS, 100 * ACCOUNTS)
        ]
    serac.run("check", "t")


def test_fifty_transfers_from_each_process_never_change_the_total(serac):
    check_transfers(serac, (3, "merge-on-read"), 50)


@pytest.mark.parametrize("layout", [(2, "copy-on-write"), (2, "merge-on-read")], ids=str)
def test_nor_do_they_in_other_layouts(serac, layout, soak):
    check_transfers(serac, layout, min(5 * soak, 50))


def test_fifty_appends_from_each_process_all_land(serac):
    serac.sql("CREATE TABLE t (writer INT, turn INT)")
    scripts = ("; ".join(f"INSERT INTO t VALUES ({writer}, {turn})" for turn in range(50)) for writer in range(WRITERS))
    writers = [serac.start("sql", script, stdin=None, stdout=None, stderr=subprocess.DEVNULL) for script in scripts]
    assert [writer.wait() for writer in writers] == [0] * WRITERS
    assert sorted(tuples(serac.scan("t"))) == [(writer, turn) for writer in range(WRITERS) for turn in range(50)]
    assert int(serac.metadata("default.t")["snapshots"][-1]["summary"]["manifests-kept"]) < 100
