"""A Spark that writes Hive tables. The shared one has no metastore, so this one lives in a process of its own."""

import functools

from support.spark_server import SMALL_QUERIES, start_spark


@functools.cache
def _session(metastore, scratch):
    settings = {
        "spark.sql.catalogImplementation": "hive",
        "spark.hadoop.hive.metastore.uris": metastore,
        "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
        "spark.hadoop.hive.exec.scratchdir": f"{scratch}/hive",
        "spark.sql.catalog.iceberg": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.iceberg.type": "hive",
        "spark.sql.catalog.iceberg.uri": metastore,
    }
    return start_spark(scratch, SMALL_QUERIES | settings)


def run(metastore, scratch, *statements):
    """Gives the last statement's rows. Iceberg's tables are in the catalog `iceberg`."""
    try:
        frames = [_session(metastore, scratch).sql(statement) for statement in statements]
        return frames[-1].toArrow() if frames[-1].columns else None
    except Exception as error:  # Java's exceptions cannot leave this process.
        raise RuntimeError(str(error)) from None
