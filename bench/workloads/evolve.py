"""evolve: add a column and a partition field to the table of 200,000 files, in two commits."""

import json
from pathlib import Path

from bench.harness import Answer, Trial, Workload
from bench.workloads.plan import TABLE, many_files
from support.command import local_path

STATEMENTS = [
    f"ALTER TABLE {TABLE} ADD COLUMN note STRING",
    f"ALTER TABLE {TABLE} ADD PARTITION FIELD bucket(16, id) AS shard",
]


def register_copy(trial: Trial, original: Path) -> None:
    """The copy's manifest list does not exist, so a contender that reads any manifest fails."""
    metadata = json.loads(original.read_text())
    metadata["location"] = f"file://{trial.folder}/table"
    metadata["metadata-log"] = []
    for snapshot in metadata["snapshots"]:
        snapshot["manifest-list"] += ".missing"
    path = Path(trial.folder, "table/metadata/00002-copy.metadata.json")
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(metadata))
    trial.runner.sql(f"CALL system.register_table('{TABLE}', 'file://{path}')")


def _answer(trial: Trial) -> Answer:
    def answer() -> object:
        metadata = trial.runner.metadata(TABLE)
        manifests = list(trial.folder.rglob("*.avro"))
        return metadata["schemas"][-1]["fields"], metadata["partition-specs"][-1]["fields"], manifests

    return answer


def serac(trial: Trial) -> Answer:
    register_copy(trial, local_path(many_files()))
    trial.serac("sql", "; ".join(STATEMENTS))
    return _answer(trial)


def pyiceberg(trial: Trial) -> Answer:
    from pyiceberg.transforms import BucketTransform
    from pyiceberg.types import StringType

    register_copy(trial, local_path(many_files()))
    catalog = trial.pyiceberg()
    with trial.timed():
        table = catalog.load_table(TABLE)
        table.update_schema().add_column("note", StringType()).commit()
        table.update_spec().add_field("id", BucketTransform(16), "shard").commit()
    return _answer(trial)


def spark(trial: Trial) -> Answer:
    register_copy(trial, local_path(many_files()))
    session = trial.spark()
    with trial.timed():
        for statement in STATEMENTS:
            session.sql(statement)
    return _answer(trial)


WORKLOADS = [
    Workload(
        "evolve",
        "A new column and a new partition field for a table of 200,000 files",
        {"serac": serac, "PyIceberg": pyiceberg, "Spark": spark},
        [many_files],
    )
]
