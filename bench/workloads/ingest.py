"""ingest: JSON records from a Kafka broker on the same machine, committed each second."""

import io
import itertools
import json
import mmap
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from bench.harness import Answer, Trial, Workload, peak_memory, table_fingerprint
from bench.inputs import cached, lineitem_file
from ingest.kafka import broker

RECORDS = 5_000_000
PARTITIONS = 4
COMMITS = 1000
SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "l_partkey": pa.int64(),
        "l_extendedprice": pa.float64(),
        "l_shipmode": pa.string(),
        "l_comment": pa.string(),
    }
)


def records() -> Iterator[tuple[None, bytes]]:
    rows = pq.read_table(lineitem_file(), columns=SCHEMA.names).slice(0, RECORDS).cast(SCHEMA)
    for batch in rows.to_batches():
        for row in batch.to_pylist():
            yield None, json.dumps(row | {"l_extendedprice": round(row["l_extendedprice"], 2)}).encode()


def kafka_folder() -> Path:
    def fill(folder: Path) -> None:
        with broker(folder) as kafka:
            topic = kafka.topic(PARTITIONS)
            kafka.send(topic, records())
        (folder / "topic").write_text(topic)

    return cached("kafka", fill)


def _prepare(trial: Trial) -> str:
    trial.runner.load("db.t", SCHEMA.empty_table())
    return (kafka_folder() / "topic").read_text()


def _consumer(address: str, topic: str) -> Consumer:
    settings = {"group.id": "bench", "enable.auto.commit": False, "fetch.queue.backoff.ms": 5, "log_level": 0}
    consumer = Consumer({"bootstrap.servers": address, **settings})
    consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in range(PARTITIONS)])
    return consumer


def wait_for(address: str, topic: str) -> None:
    """Reads the topic once, so that no contender waits for a new broker or shares the processors with its JIT."""
    consumer = _consumer(address, topic)
    left = RECORDS
    while left:
        left -= sum(not message.error() for message in consumer.consume(min(left, 10_000), 1))
    consumer.close()


def serac(trial: Trial) -> Answer:
    topic = _prepare(trial)
    with broker(kafka_folder()) as kafka:
        wait_for(kafka.address, topic)
        trial.serac("ingest", "db.t", "--kafka", kafka.address, "--topic", topic, "--interval", "1s", "--stop-at-end")
    return lambda: table_fingerprint(trial.runner.metadata_location("db.t"))


def _resident_bytes(process: int) -> int:
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * mmap.PAGESIZE


def serac_in_small_commits(trial: Trial) -> Answer:
    """Notes the median resident memory during the second, the fifth and the last hundred commits."""
    topic = _prepare(trial)
    resident = []
    with broker(kafka_folder()) as kafka:
        started = time.perf_counter()
        source = ("--kafka", kafka.address, "--topic", topic)
        with trial.runner.start("ingest", "db.t", *source, "--commit-size", "256KB", "--stop-at-end") as process:
            assert process.stderr
            for line in itertools.islice(process.stderr, COMMITS):
                if not line.startswith(b"Committed"):
                    raise RuntimeError(f"serac failed: {line.decode()}")
                resident.append(_resident_bytes(process.pid))
            trial.seconds = time.perf_counter() - started
            trial.peak_bytes = peak_memory(process.pid)
            process.terminate()
    for last in (200, 500, COMMITS):
        trial.notes[f"at commit {last:,}:"] = f"{statistics.median(resident[last - 100 : last]) / 2**20:.0f} MiB"
    return lambda: len(resident)


def python(trial: Trial) -> Answer:
    """Consumes in batches and parses with pyarrow, which is quicker than json.loads."""
    topic = _prepare(trial)
    table = trial.pyiceberg().load_table("db.t")
    options = pyarrow.json.ParseOptions(explicit_schema=SCHEMA)
    with broker(kafka_folder()) as kafka:
        wait_for(kafka.address, topic)
        with trial.timed():
            consumer = _consumer(kafka.address, topic)
            left = RECORDS
            while left:
                values: list[bytes] = []
                due = time.monotonic() + 1
                while len(values) < left and (not values or time.monotonic() < due):
                    values += [message.value() or b"" for message in consumer.consume(10_000, 0.05)]
                table.append(pyarrow.json.read_json(io.BytesIO(b"\n".join(values)), parse_options=options))
                left -= len(values)
            consumer.close()
    return lambda: table_fingerprint(trial.runner.metadata_location("db.t"))


WORKLOADS = [
    Workload(
        "ingest",
        "5 million JSON records from Kafka, committed each second",
        {"serac": serac, "Python and PyIceberg": python},
        [kafka_folder],
    ),
    Workload(
        "ingest_commits",
        "1,000 commits of the same records, with the compactions between them",
        {"serac": serac_in_small_commits},
        [kafka_folder],
    ),
]
