"""Each command that handles rows, on short rows and on rows of 1 MB, under a budget that the larger size exceeds."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench.harness import Answer, Trial
from bench.inputs import cached

BUDGET_BYTES = 200 * 2**20
# What a process may hold beyond its budget: its code, DuckDB's, and a few batches for each thread.
CONSTANT_BYTES = 150 * 2**20
BUDGET = ("--memory", BUDGET_BYTES)
# The bytes of each row's text, and the rows of the smaller size.
SHAPES = {"short": (32, 1_000_000), "long": (2**20, 100)}
FILES = 10
TABLES = 100


@dataclass(frozen=True)
class Job:
    trial: Trial
    width: int
    count: int

    def _parts(self) -> Iterator[pa.Table]:
        """Ids in no order. A text is random hexadecimal digits, so it shrinks only by half."""
        random = np.random.default_rng(1)
        for ids in np.array_split(random.permutation(self.count), FILES):
            offsets = np.arange(len(ids) + 1, dtype=np.int32) * self.width
            digits = random.bytes(len(ids) * self.width // 2).hex().encode()
            texts = pa.StringArray.from_buffers(len(ids), pa.py_buffer(offsets), pa.py_buffer(digits))
            yield pa.table({"id": ids, "n": ids % 10, "text": texts})

    def _fill(self, folder: Path) -> None:
        (folder / "parquet").mkdir()
        with open(folder / "rows.jsonl", "w") as lines, open(folder / "rows.csv", "w") as cells:
            cells.write("id,n,text\n")
            for number, rows in enumerate(self._parts()):
                path = folder / f"parquet/{number}.parquet"
                pq.write_table(rows, path, compression="zstd", write_batch_size=max(1, 2**15 // self.width))
                for row in rows.to_pylist():
                    lines.write(json.dumps(row) + "\n")
                    cells.write("{id},{n},{text}\n".format(**row))

    def source(self, name: str = "parquet") -> Path:
        return cached(f"scale/rows-{self.count}-of-{self.width}", self._fill) / name

    def create(self, *statements: str) -> None:
        columns = "(id BIGINT NOT NULL, n BIGINT, text STRING)"
        self.trial.runner.sql(";".join(["CREATE NAMESPACE db", f"CREATE TABLE db.t {columns}", *statements]))

    def fill(self, *statements: str) -> None:
        """Makes the table with a commit for each file, and then runs the statements, all untimed."""
        self.create()
        for path in sorted(self.source().iterdir()):
            self.trial.runner.load("db.t", path)
        for statement in statements:
            self.trial.runner.sql(statement)

    def run(self, *arguments: object, stdin: Path | None = None) -> None:
        self.trial.serac(*BUDGET, *arguments, stdin=stdin)


def _load(name: str, job: Job) -> None:
    job.create()
    job.run("load", "db.t", job.source(name))


def _load_sorted(column: str, job: Job) -> None:
    job.create(f"ALTER TABLE db.t WRITE ORDERED BY {column}")
    job.run("load", "db.t", job.source())


def _ingest(job: Job) -> None:
    job.create()
    job.run("ingest", "db.t", stdin=job.source("rows.jsonl"))


def _on_table(*arguments: str) -> Callable[[Job], None]:
    def run(job: Job) -> None:
        job.fill()
        job.run(*arguments)

    return run


def _changes(job: Job) -> None:
    """One row leaves the table's only file."""
    job.create()
    job.trial.runner.load("db.t", job.source())
    job.trial.runner.sql("ALTER TABLE db.t CREATE TAG loaded; DELETE FROM db.t WHERE id = 1")
    job.run("changes", "db.t", "--from", "loaded", "--format", "arrow")


def _merge(clauses: str, job: Job) -> None:
    job.fill("CREATE TABLE db.s AS SELECT id, n + 1 AS n, text FROM db.t WHERE n < 5")
    job.run("sql", f"MERGE INTO db.t t USING db.s s ON t.id = s.id {clauses}")


def _maintain_tables(copies: int, trial: Trial) -> Answer:
    table = "CREATE TABLE db.t{0} (id BIGINT) TBLPROPERTIES ('history.expire.max-snapshot-age-ms' = '1');"
    table += "INSERT INTO db.t{0} VALUES (1); INSERT OVERWRITE db.t{0} VALUES (2);"
    trial.runner.run(stdin="CREATE NAMESPACE db;" + "".join(map(table.format, range(TABLES * copies))))
    trial.serac(*BUDGET, "maintain")
    return lambda: len(list(trial.folder.rglob("*.parquet"))) / copies


SORT = "CALL system.rewrite_data_files('db.t', strategy => 'sort', sort_order => '{}')"
COMMANDS: dict[str, Callable[[Job], None]] = {
    "load-parquet": partial(_load, "parquet"),
    "load-csv": partial(_load, "rows.csv"),
    "load-jsonl": partial(_load, "rows.jsonl"),
    "load-sorted": partial(_load_sorted, "text"),
    "ingest": _ingest,
    **{f"scan-{kind}": _on_table("scan", "db.t", "--format", kind) for kind in ("arrow", "csv", "jsonl", "parquet")},
    "plan": _on_table("plan", "db.t"),
    "describe": _on_table("describe", "db.t"),
    "changes": _changes,
    "check": _on_table("check", "db.t", "--deep"),
    "maintain": _on_table("maintain", "db.t"),
    "sort": _on_table("sql", SORT.format("id")),
    "zorder": _on_table("sql", SORT.format("zorder(n, text)")),
    "select": _on_table("sql", "SELECT n, count(*), sum(length(text)) FROM db.t GROUP BY n"),
    "insert": _on_table("sql", "CREATE TABLE db.copy PARTITIONED BY (n) AS SELECT * FROM db.t"),
    "delete": _on_table("sql", "DELETE FROM db.t WHERE n = 1"),
    "update": _on_table("sql", "UPDATE db.t SET text = upper(text) WHERE n < 5"),
    "merge": partial(_merge, "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"),
    "merge-insert": partial(_merge, "WHEN NOT MATCHED THEN INSERT *"),
}


def _case(command: str, shape: str, shrink: int, copies: int, trial: Trial) -> Answer:
    width, count = SHAPES[shape]
    job = Job(trial, width, max(count // shrink // FILES, 1) * FILES * copies)
    COMMANDS[command](job)
    return lambda: trial.runner.sql("SELECT count(*) AS n FROM db.t WHERE n <> 1")["n"][0].as_py() / copies


def cases(shrink: int) -> dict[str, Callable[[int, Trial], Answer]]:
    """With `shrink` times fewer rows."""
    by_shape = {f"{shape}-{name}": partial(_case, name, shape, shrink) for shape in SHAPES for name in COMMANDS}
    return {**by_shape, "short-maintain-tables": _maintain_tables}
