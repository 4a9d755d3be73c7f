"""A seeded load, while serac is killed and the server restarted."""

import random
import time

from replicate.source import LOGICAL, SETUP, TABLES, TOTAL, Load, Source
from support.postgres import postgres


def totals_by_position(pyiceberg, name):
    table = pyiceberg.load_table(name)
    totals = {}
    for snapshot in table.snapshots():
        if position := snapshot.summary["serac.replicate.position"]:
            rows = table.scan(snapshot_id=snapshot.snapshot_id, selected_fields=("balance",)).to_arrow()
            totals[tuple(int(half, 16) for half in position.split("/"))] = sum(rows[0].to_pylist())
    return totals


def test_every_table_ends_equal_to_its_source_and_every_snapshot_holds_whole_transactions(
    serac, spark, pyiceberg, soak
):
    load, pick = Load(soak), random.Random(soak)
    with postgres(**LOGICAL) as server:
        source = Source(server)
        source.run(SETUP)
        command = ("replicate", source.uri, "--into", "db", "--interval", "20ms")
        for turn in range(12 * soak):
            with serac.start(*command, "--threads", pick.choice([1, 3])) as process:
                try:
                    # Most turns wait for serac to work, and then end it at any point of its next commits.
                    for _ in range(turn % 4):
                        source.run(load.transaction(), "UPDATE accounts SET seen = now() WHERE id = 0")
                        while b"Committed" not in (line := process.stderr.readline()):
                            assert line.startswith((b"Cop", b"Starting again")), line
                        source.run(*(load.transaction() for _ in range(pick.randrange(30))))
                        if pick.random() < 0.5:
                            source.run(load.schema_change(), load.transaction())
                        if pick.random() < 0.2:
                            server.stop(crash=pick.random() < 0.5)
                            server.start()
                    time.sleep(pick.random() / 10)
                    assert process.poll() is None, process.stderr.read()
                finally:
                    process.kill()
        serac.run(*command, "--stop-at-end")
        for table in TABLES:
            source.assert_equals(table, spark.scan(f"db.{table}"))

    accounts, savings = (totals_by_position(pyiceberg, name) for name in ("db.accounts", "db.savings"))
    assert len(accounts) > 10
    for position in accounts | savings:
        assert sum(totals[max(at for at in totals if at <= position)] for totals in (accounts, savings)) == TOTAL
