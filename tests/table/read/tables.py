"""Tables over Parquet files that a test wrote itself, so that it decides every encoding, page and field id."""

import uuid

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record


def create_table(catalog, schema, name="db.t", **options):
    catalog.create_namespace_if_not_exists("db")
    return catalog.create_table(name, schema, **options)


def with_ids(table, rows):
    """The rows with the table's field ids."""
    fields = schema_to_pyarrow(table.schema().select(*rows.column_names))
    return pa.table(rows.columns, schema=pa.schema(fields.field(name) for name in rows.column_names))


def write_file(folder, rows, **options):
    path = folder / f"{uuid.uuid4()}.parquet"
    pq.write_table(rows, path, **options)
    return path


def append_file(table, path, partition=()):
    """Records no statistics, so that all pruning is left to the file's own."""
    data_file = DataFile.from_args(
        content=DataFileContent.DATA,
        file_path=str(path),
        file_format=FileFormat.PARQUET,
        partition=Record(*partition),
        record_count=pq.read_metadata(path).num_rows,
        file_size_in_bytes=path.stat().st_size,
    )
    data_file.spec_id = table.spec().spec_id
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        append.append_data_file(data_file)
