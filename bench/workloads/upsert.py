"""upsert: a MERGE of 1% changed and 1% new rows, merge-on-read."""

from pathlib import Path

from bench import limits
from bench.harness import Answer, Limit, Trial, Workload, duckdb, fingerprint_of, table_fingerprint
from bench.inputs import LINEITEM, cached, data_files, lineitem_file, lineitem_table

MERGE = f"""MERGE INTO {LINEITEM} t USING {{source}} s ON t.id = s.id
            WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""


def changes_file() -> Path:
    """One row in a hundred with another quantity, and as many again under new, negative ids."""

    def fill(folder: Path) -> None:
        rows = f"""SELECT * REPLACE (CASE WHEN hash(id) % 100 = 0 THEN id ELSE -1 - id END AS id,
                                     CAST(l_quantity + 1 AS DECIMAL(15, 2)) AS l_quantity)
                   FROM '{lineitem_file()}' WHERE hash(id) % 100 < 2"""
        duckdb().execute(f"COPY ({rows}) TO '{folder}/changes.parquet' (COMPRESSION zstd)")

    return cached("upsert_changes", fill) / "changes.parquet"


def register(trial: Trial, metadata_location: str) -> None:
    """Gives the trial a table of the shared files, which writes its own files in the trial's folder."""
    trial.runner.sql(f"""
        CREATE NAMESPACE tpch;
        CALL system.register_table('{LINEITEM}', '{metadata_location}');
        ALTER TABLE {LINEITEM} SET TBLPROPERTIES ('write.merge.mode' = 'merge-on-read',
            'write.data.path' = 'file://{trial.folder}/data', 'write.metadata.path' = 'file://{trial.folder}/metadata')""")


def serac(trial: Trial) -> Answer:
    register(trial, lineitem_table())
    trial.serac("sql", MERGE.format(source=f"read_parquet('{changes_file()}')"))
    return lambda: table_fingerprint(trial.runner.metadata_location(LINEITEM))


def spark(trial: Trial) -> Answer:
    register(trial, lineitem_table())
    session = trial.spark()
    with trial.timed():
        session.read.parquet(str(changes_file())).createOrReplaceTempView("changes")
        session.sql(MERGE.format(source="changes"))
    return lambda: table_fingerprint(trial.runner.metadata_location(LINEITEM))


def raw(trial: Trial) -> Answer:
    """The files of a merge-on-read upsert: the sorted positions of the replaced rows, and the new rows."""
    files = [str(path) for path in data_files(lineitem_table())]
    rows = f"read_parquet({files}, filename = 'file_path', file_row_number = true)"
    changes, deletes, added = changes_file(), trial.folder / "deletes.parquet", trial.folder / "added.parquet"
    replaced = f"SELECT file_path, file_row_number FROM {rows} SEMI JOIN '{changes}' USING (id) ORDER BY ALL"
    connection = duckdb()
    with trial.timed():
        connection.execute(f"COPY ({replaced}) TO '{deletes}' (COMPRESSION zstd)")
        connection.execute(f"COPY (FROM '{changes}') TO '{added}' (COMPRESSION zstd)")
    kept = f"{rows} ANTI JOIN '{deletes}' USING (file_path, file_row_number)"
    return lambda: fingerprint_of(
        f"(SELECT * EXCLUDE (file_path, file_row_number) FROM {kept} UNION ALL FROM '{added}')"
    )


def _codec(trial: Trial) -> float:
    serac(trial)
    read = limits.chunks(data_files(lineitem_table()), ["id"]) + limits.whole([changes_file()])
    return limits.rewriting(read, trial.folder.glob("data/**/*.parquet"))


WORKLOADS = [
    Workload(
        "upsert",
        "MERGE of 1% changed and 1% new rows into 6 million, merge-on-read",
        {"serac": serac, "Spark": spark, "raw DuckDB": raw},
        [lineitem_table, changes_file],
        Limit("zstd on the keys, the changes and the pages written", _codec),
    )
]
