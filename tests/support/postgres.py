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


def program(name: str) -> Path:
    if not any(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        tools.debian("postgresql")
    return max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent / name


class Postgres:
    def __init__(self, folder: Path, settings: dict[str, object], options: dict[str, Any]) -> None:
        self.port = free_port()
        self._folder = folder
        self._settings = [f"--{name}={value}" for name, value in settings.items()]
        self._options = options
        self._numbers = itertools.count()
        self._running = contextlib.ExitStack()

    def start(self) -> None:
        command = [program("postgres"), "-Ddata", "-h127.0.0.1", f"-p{self.port}", f"-k{self._folder}", *self._settings]
        self._process = self._running.enter_context(service(command, self.port, self._folder / "log", **self._options))
        ready: list[str | Path] = [program("pg_isready"), "-qh127.0.0.1", f"-p{self.port}"]
        while self._process.poll() is None and subprocess.run(ready).returncode:
            time.sleep(0.05)

    def stop(self, crash: bool = True) -> None:
        """After a crash, the next start recovers from the log."""
        self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        with self._running:
            self._process.wait(120)

    def uri(self, database: str) -> str:
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def run(self, sql: str, database: str = "postgres") -> None:
        subprocess.run([program("psql"), "-qXc", sql, self.uri(database)], check=True, capture_output=True)

    def new_database(self) -> str:
        name = f"catalog{next(self._numbers)}"
        self.run(f"CREATE DATABASE {name}")
        return name


@contextlib.contextmanager
def postgres(**settings: object) -> Iterator[Postgres]:
    """`settings` are the server's, as in wal_level="logical"."""
    with tempfile.TemporaryDirectory(prefix="serac-postgres-", dir="/tmp") as name:
        folder = Path(name)
        options: dict[str, Any] = {"cwd": folder}
        initdb = program("initdb")
        # The server refuses to run as root.
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
            options["user"] = "postgres"
        (folder / "password").write_text(PASSWORD)
        initialise = ["--no-sync", "-EUTF8", "--locale=C", f"-U{USER}", "-Ascram-sha-256", "--pwfile=password", "data"]
        subprocess.run([initdb, *initialise], check=True, capture_output=True, **options)
        server = Postgres(folder, settings, options)
        server.start()
        try:
            yield server
        finally:
            server.stop()
