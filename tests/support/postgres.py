"""PostgreSQL on loopback."""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support import tools
from support.services import free_port, service

USER = "serac"
PASSWORD = "not-a-real-password"


def _programs() -> Path:
    if not any(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        tools.debian("postgresql")
    return max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent


class Postgres:
    def __init__(self, port: int) -> None:
        self.port = port
        self._numbers = itertools.count()

    def uri(self, database: str) -> str:
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def run(self, sql: str, database: str = "postgres") -> None:
        subprocess.run([_programs() / "psql", "-qXc", sql, self.uri(database)], check=True, capture_output=True)

    def new_database(self) -> str:
        name = f"catalog{next(self._numbers)}"
        self.run(f"CREATE DATABASE {name}")
        return name


@contextlib.contextmanager
def postgres() -> Iterator[Postgres]:
    programs = _programs()
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="serac-postgres-", dir="/tmp") as name:
        folder = Path(name)
        options: dict[str, Any] = {"cwd": folder}
        # The server refuses to run as root.
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
            options["user"] = "postgres"
        (folder / "password").write_text(PASSWORD)
        initialise = ["--no-sync", "-EUTF8", "--locale=C", f"-U{USER}", "-Ascram-sha-256", "--pwfile=password", "data"]
        subprocess.run([programs / "initdb", *initialise], check=True, capture_output=True, **options)
        command = [programs / "postgres", "-Ddata", "-h127.0.0.1", f"-p{port}", f"-k{folder}"]
        with service(command, port, folder / "log", **options) as process:
            ready: list[str | Path] = [programs / "pg_isready", "-qh127.0.0.1", f"-p{port}"]
            while process.poll() is None and subprocess.run(ready).returncode:
                time.sleep(0.05)
            yield Postgres(port)
            process.send_signal(signal.SIGQUIT)
