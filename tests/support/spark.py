"""A session in the Spark server. The first client starts the server, unless one listens at $SERAC_SPARK already."""

import fcntl
import os
import subprocess
import sys
import textwrap
import time
from multiprocessing.connection import Client, Connection
from pathlib import Path
from typing import Any

from support.tools import CHECKOUT


class SparkError(Exception):
    pass


def _try_connect(address: str) -> Connection | None:
    try:
        return Client(address, "AF_UNIX")
    except (FileNotFoundError, ConnectionRefusedError):
        return None


def _connect() -> Connection:
    address = os.environ["SERAC_SPARK"]
    with open(f"{address}.log", "a") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        try:
            server = None
            while not (connection := _try_connect(address)):
                server = server or subprocess.Popen(
                    [sys.executable, "-m", "support.spark_server", address, os.environ["SERAC_SPARK_OWNER"]],
                    cwd=CHECKOUT / "tests",
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
                if server.poll() is not None:
                    raise SparkError(f"Spark did not start:\n{Path(log.name).read_text()[-4000:]}")
                time.sleep(0.1)
            return connection
        finally:
            fcntl.flock(log, fcntl.LOCK_UN)


def sqlite_catalog(warehouse: Path) -> dict[str, str]:
    """The properties with which Java Iceberg opens serac's default catalog."""
    warehouse.mkdir(parents=True, exist_ok=True)
    return {
        "type": "jdbc",
        "uri": f"jdbc:sqlite:{warehouse}/catalog.db",
        "warehouse": f"file://{warehouse}",
        "jdbc.schema-version": "V1",
        "jdbc.busy_timeout": "30000",
        "clients": "1",
    }


def catalog_settings(properties: dict[str, str]) -> dict[str, str]:
    """Spark's settings for a current catalog named `default`, which sees the commits of others at once."""
    return {
        "spark.sql.defaultCatalog": "default",
        "spark.sql.catalog.default": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.default.cache-enabled": "false",
        **{f"spark.sql.catalog.default.{key}": value for key, value in properties.items()},
    }


class Spark:
    def __init__(self, catalog: dict[str, str]) -> None:
        self._connection = _connect()
        self._connection.send(catalog_settings(catalog))

    def _request(self, action: str, text: str, argument: Any = None) -> Any:
        self._connection.send((action, text, argument))
        succeeded, answer = self._connection.recv()
        if not succeeded:
            raise SparkError(f"{text[:2000]}\n{answer}")
        return answer

    def sql(self, *statements: str) -> Any:
        """Runs each statement. Gives the last one's rows as a pyarrow table, or None when it has no columns."""
        return [self._request("sql", statement) for statement in statements][-1]

    def scan(self, table: str) -> Any:
        return self.sql(f"SELECT * FROM {table}")

    def view(self, name: str, rows: Any) -> None:
        """Makes a pyarrow table a temporary view."""
        self._request("view", name, rows)

    def python(self, code: str, **names: Any) -> Any:
        """Runs code in the server, with `spark`, `jvm` (Java's packages) and `names`. Gives what it sets `result` to."""
        return self._request("python", textwrap.dedent(code), names)

    def close(self) -> None:
        self._connection.close()
