"""ingest: JSON records from a Kafka broker on the same machine, committed each second."""

import io
import json
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from bench.harness import Answer, Trial, Workload, table_fingerprint
from bench.inputs import cached, lineitem_file
from ingest.kafka import broker

RECORDS = 5_000_000
PARTITIONS = 4
SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "l_partkey": pa.int64(),
        "l_extendedprice": pa.float64(),
        "l_shipmode": pa.string(),
        "l_comment": pa.string(),
    }
)


def _records() -> Iterator[tuple[None, bytes]]:
    rows = pq.read_table(lineitem_file(), columns=SCHEMA.names).slice(0, RECORDS).cast(SCHEMA)
    for batch in rows.to_batches():
        for row in batch.to_pylist():
            yield None, json.dumps(row | {"l_extendedprice": round(row["l_extendedprice"], 2)}).encode()


def kafka_folder() -> Path:
    def fill(folder: Path) -> None:
        with broker(folder) as kafka:
            topic = kafka.topic(PARTITIONS)
            kafka.send(topic, _records())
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


def _wait_for(address: str, topic: str) -> None:
    consumer = _consumer(address, topic)
    while not any(not message.error() for message in consumer.consume(100_000, 1)):
        pass
    consumer.close()


def serac(trial: Trial) -> Answer:
    topic = _prepare(trial)
    with broker(kafka_folder()) as kafka:
        _wait_for(kafka.address, topic)
        trial.serac("ingest", "db.t", "--kafka", kafka.address, "--topic", topic, "--interval", "1s", "--stop-at-end")
    return lambda: table_fingerprint(trial.runner.metadata_location("db.t"))


def python(trial: Trial) -> Answer:
    """Consumes in batches and parses with pyarrow, which is quicker than json.loads."""
    topic = _prepare(trial)
    table = trial.pyiceberg().load_table("db.t")
    options = pyarrow.json.ParseOptions(explicit_schema=SCHEMA)
    with broker(kafka_folder()) as kafka:
        _wait_for(kafka.address, topic)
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
    )
]
