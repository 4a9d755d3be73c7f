"""A Kafka broker in KRaft mode, and librdkafka's mock of a cluster, which needs no JVM. Both are on loopback."""

import contextlib
import subprocess
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from support import tools
from support.services import free_port, service


class Broker:
    def __init__(self, address: str) -> None:
        self.address = address
        self._settings = {"bootstrap.servers": address, "log_level": 0}

    def recreate(self, name: str) -> None:
        admin = AdminClient(self._settings)
        admin.delete_topics([name])[name].result()
        self._create(name, 1)

    def topic(self, partitions: int) -> str:
        return self._create(f"topic-{uuid.uuid4()}", partitions)

    def _create(self, name: str, partitions: int) -> str:
        admin = AdminClient(self._settings)
        admin.create_topics([NewTopic(name, partitions, 1)])[name].result()
        # The controller has answered, but the broker learns of the topic a moment later.
        deadline = time.monotonic() + 60
        while (
            sum(each.leader >= 0 for each in admin.list_topics(name, 60).topics[name].partitions.values()) < partitions
        ):
            assert time.monotonic() < deadline, "the topic never got its leaders"
            time.sleep(0.05)
        return name

    def send(self, topic: str, records: Iterable[tuple[bytes | None, bytes | None]], partition: int = -1) -> None:
        """Each record is a key and a value. Those with equal keys stay in order."""
        producer = Producer(self._settings | {"enable.idempotence": True, "linger.ms": 50})
        for count, (key, value) in enumerate(records, 1):
            producer.produce(topic, value, key, partition)
            if count % 50_000 == 0:
                producer.flush()
        assert producer.flush(60) == 0


class MockCluster(Broker):
    """Three brokers, which live as long as this object. Every topic has four partitions."""

    def __init__(self) -> None:
        self._host = Producer({"test.mock.num.brokers": 3, "log_level": 0})
        super().__init__(",".join(f"{each.host}:{each.port}" for each in self._host.list_topics().brokers.values()))

    def topic(self, partitions: int) -> str:
        name = f"topic-{uuid.uuid4()}"
        assert len(self._host.list_topics(name).topics[name].partitions) >= partitions
        return name


@contextlib.contextmanager
def broker(folder: Path) -> Iterator[Broker]:
    """Keeps its topics in `folder`, where a later broker finds them."""
    jars = tools.maven("kafka", "org.apache.kafka:kafka_2.13:4.1.1")
    port, controller = free_port(), free_port()
    settings = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}",
        "advertised.listeners": f"PLAINTEXT://127.0.0.1:{port}",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": f"1@127.0.0.1:{controller}",
        "log.dirs": folder / "logs",
        "log.retention.ms": -1,
        "offsets.topic.replication.factor": 1,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        "transaction.state.log.num.partitions": 1,
        "offsets.topic.num.partitions": 1,
        "group.initial.rebalance.delay.ms": 0,
        "group.min.session.timeout.ms": 500,
    }
    file = folder / "server.properties"
    file.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    java = ["java", "-Xmx512m", "-cp", f"{jars}/*"]
    prepare = [
        "kafka.tools.StorageTool",
        "format",
        "--ignore-formatted",
        "-t",
        "c2VyYWMtdGVzdC1rYWZrYQ",
        "-c",
        str(file),
    ]
    subprocess.run([*java, *prepare], check=True, capture_output=True)
    with service([*java, "kafka.Kafka", file], port, folder / "broker.log"):
        yield Broker(f"127.0.0.1:{port}")
