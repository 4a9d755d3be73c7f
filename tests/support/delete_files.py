"""Commits delete files through Java Iceberg, which has an API for the equality deletes that Spark's SQL never writes."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

# Runs beside a SparkSession named `spark`, with the table's name in `name` and what delete_file() gave in `files`.
COMMIT_DELETES = """
jvm = spark._jvm
iceberg = jvm.org.apache.iceberg
table = iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, name)
delta = table.newRowDelta()
for file in files:
    spec = table.spec() if file["spec_id"] is None else table.specs().get(file["spec_id"])
    builder = iceberg.FileMetadata.deleteFileBuilder(spec).withPath(file["path"])
    builder.withFileSizeInBytes(file["size"]).withRecordCount(file["rows"])
    if file["partition"]:
        builder.withPartitionPath(file["partition"])
    ids = spark.sparkContext._gateway.new_array(jvm.int, len(file["ids"]))
    for index, id in enumerate(file["ids"]):
        ids[index] = id
    delta.addDeletes((builder.ofEqualityDeletes(ids) if file["ids"] else builder.ofPositionDeletes()).build())
delta.commit()
"""


def field(name: str, kind: Any, field_id: int, nullable: bool = True) -> Any:
    return pa.field(name, kind, nullable, {"PARQUET:field_id": str(field_id)})


POSITIONS = pa.schema([field("file_path", pa.string(), 2147483546, False), field("pos", pa.int64(), 2147483545, False)])


def delete_file(
    path: Path, rows: Any, equality_ids: tuple[int, ...] = (), partition: str = "", spec_id: int | None = None
) -> dict[str, Any]:
    """Writes rows that have field ids. Without `equality_ids` they are position deletes. `partition` is as "a=1"."""
    pq.write_table(rows, path, compression="zstd")
    sizes = {"size": path.stat().st_size, "rows": len(rows)}
    return {"path": str(path), "ids": equality_ids, "partition": partition, "spec_id": spec_id, **sizes}
