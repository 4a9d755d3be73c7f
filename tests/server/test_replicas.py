"""Two replicas on PostgreSQL, which are killed and restarted while clients commit."""

import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import requests

from server.running import Client, serve, table_path, wait_for
from support.postgres import postgres
from support.services import free_port

CLIENTS = 32
TABLES = [f"db.t{n}" for n in range(4)]


def append(client, table, snapshot_id):
    """Adds a snapshot to main, as an engine would. Gives whether that was acknowledged."""
    loaded = client.send("GET", table_path(table) + "?snapshots=refs").json()["metadata"]
    parent = loaded["refs"].get("main", {}).get("snapshot-id")
    snapshot = {
        "snapshot-id": snapshot_id,
        "parent-snapshot-id": parent,
        "sequence-number": loaded["last-sequence-number"] + 1,
        "timestamp-ms": loaded["last-updated-ms"],
        "manifest-list": f"{loaded['location']}/metadata/{snapshot_id}.avro",
        "summary": {"operation": "append"},
    }
    move = {"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": snapshot_id}
    commit = {
        "requirements": [{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": parent}],
        "updates": [{"action": "add-snapshot", "snapshot": snapshot}, move],
    }
    status = client.send("POST", table_path(table), commit).status_code
    assert status in (200, 409)
    return status == 200


def history(metadata):
    parents = {snapshot["snapshot-id"]: snapshot.get("parent-snapshot-id") for snapshot in metadata["snapshots"]}
    at = metadata["current-snapshot-id"]
    while at:
        yield at
        at = parents[at]


def test_every_acknowledged_commit_survives_and_no_refused_one_appears(serac, soak):
    ids, acknowledged, refused, stop = itertools.count(1), set(), set(), threading.Event()
    addresses = [f"127.0.0.1:{free_port()}" for _ in range(2)]

    def commit_until_stopped(number):
        choices = random.Random(number)
        clients = [Client(f"http://{address}") for address in addresses]
        while not stop.is_set():
            snapshot_id = next(ids)
            try:
                landed = append(choices.choice(clients), choices.choice(TABLES), snapshot_id)
                (acknowledged if landed else refused).add(snapshot_id)
            except requests.RequestException:
                stop.wait(0.05)

    with postgres() as database, ExitStack() as stack:
        serac.options += ["--catalog", database.uri(database.new_database()), "--warehouse", serac.warehouse]
        replicas = [stack.enter_context(serve(serac, listen=address)) for address in addresses]
        replicas[0].create_namespace("db")
        for table in TABLES:
            replicas[1].create_table(table)
        pool = stack.enter_context(ThreadPoolExecutor(CLIENTS))
        workers = [pool.submit(commit_until_stopped, number) for number in range(CLIENTS)]
        try:
            for turn in range(4 * soak):
                goal = len(acknowledged) + 15
                wait_for(lambda goal=goal: len(acknowledged) >= goal or any(worker.done() for worker in workers))
                replicas[turn % 2].process.kill()
                replicas[turn % 2].process.wait()
                replicas[turn % 2] = stack.enter_context(serve(serac, listen=addresses[turn % 2]))
        finally:
            stop.set()
        for worker in workers:
            worker.result()
        tables = [replicas[0].call("GET", table_path(table))["metadata"] for table in TABLES]
    present = {snapshot_id for metadata in tables for snapshot_id in history(metadata)}
    assert acknowledged <= present
    assert not refused & present
