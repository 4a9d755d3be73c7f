"""PyIceberg and DuckDB, set up to work offline on serac's tables."""

from importlib import resources
from pathlib import Path
from typing import Any


def pyiceberg_catalog(warehouse: Path, **properties: str) -> Any:
    """The catalog that serac uses by default for `warehouse`."""
    from pyiceberg.catalog.sql import SqlCatalog

    warehouse.mkdir(parents=True, exist_ok=True)
    defaults = {"uri": f"sqlite:///{warehouse}/catalog.db", "warehouse": f"file://{warehouse}"}
    return SqlCatalog("default", **(defaults | properties))


def duckdb_connection() -> Any:
    """A connection with the Iceberg extension loaded from its Python package, and downloads off."""
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    for name in ("httpfs", "avro", "iceberg"):
        folder = resources.files(f"duckdb_extension_{name}") / "extensions" / f"v{duckdb.__version__}"
        connection.load_extension(str(folder / f"{name}.duckdb_extension"))
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def duckdb_scan(connection: Any, metadata_location: str) -> Any:
    """A table's current rows as a pyarrow table."""
    connection.execute("SET arrow_lossless_conversion = false")
    return connection.execute("FROM iceberg_scan(?)", [metadata_location]).to_arrow_table()
