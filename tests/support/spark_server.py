"""One Spark JVM that serves many tests, since it takes longer to start than most of them take to run.

    python -m support.spark_server SOCKET [OWNER_PID]

It runs until it is ended or its owner is gone. Each connection sends its settings, gets a session of its own, and then
sends requests. support.spark is the client.
"""

import contextlib
import os
import shutil
import sys
import tempfile
import threading
import time
import traceback
from multiprocessing.connection import Connection, Listener
from typing import Any

from support import tools

ICEBERG_VERSION = "1.12.0"

_SETTINGS = {
    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.artifact.isolation.enabled": "false",
}

# For queries of a few rows, compiling and adapting cost more than they save.
SMALL_QUERIES = {
    "spark.master": "local[2]",
    "spark.driver.memory": "3g",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m",
    "spark.default.parallelism": "1",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.ui.retainedExecutions": "1",
    "spark.ui.retainedJobs": "1",
    "spark.ui.retainedStages": "1",
    "spark.broadcast.compress": "false",
    "spark.shuffle.compress": "false",
}


def start_spark(scratch: str, settings: dict[str, str]) -> Any:
    """A SparkSession in this process, with Iceberg's runtime and on loopback."""
    from pyspark.sql import SparkSession

    if not shutil.which("java"):
        tools.debian("openjdk-17-jre-headless")
    jars = tools.maven(
        "spark",
        f"org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:{ICEBERG_VERSION}",
        f"org.apache.iceberg:iceberg-aws-bundle:{ICEBERG_VERSION}",
        "org.xerial:sqlite-jdbc:3.50.3.0",
        "org.postgresql:postgresql:42.7.7",
        exclude=["*:*"],
    )
    os.environ.update(
        TZ="UTC",
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="localhost",
        PYSPARK_PYTHON=sys.executable,
        AWS_EC2_METADATA_DISABLED="true",
        AWS_REGION="us-east-1",
    )
    places = {
        "spark.driver.extraClassPath": f"{jars}/*",
        "spark.local.dir": scratch,
        "spark.sql.warehouse.dir": f"{scratch}/warehouse",
    }
    spark = SparkSession.builder.config(map=_SETTINGS | places | settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    # No checksum files beside a table's own.
    disk = spark._jvm.org.apache.hadoop.fs.FileSystem.getLocal(spark._jsc.hadoopConfiguration())
    disk.setWriteChecksum(False)
    disk.setVerifyChecksum(False)
    return spark


def _answer(session: Any, action: str, text: str, argument: Any) -> Any:
    if action == "view":
        return session.createDataFrame(argument).createOrReplaceTempView(text)
    if action == "python":
        names = {"spark": session, "jvm": session._jvm, **argument}
        exec(text, names)
        return names.get("result")
    frame = session.sql(text)
    return frame.toArrow() if frame.columns else None


def _serve(spark: Any, client: Connection) -> None:
    with client, contextlib.suppress(EOFError, OSError):
        session = spark.newSession()
        session._jvm.org.apache.spark.sql.classic.SparkSession.setActiveSession(session._jsparkSession)
        for key, value in client.recv().items():
            session.conf.set(key, value)
        while True:
            request = client.recv()
            try:
                reply = (True, _answer(session, *request))
            except Exception:
                reply = (False, traceback.format_exc(limit=-1)[:6000])
            client.send(reply)


def _exit_after(owner: int, scratch: str) -> None:
    with contextlib.suppress(ProcessLookupError):
        while True:
            os.kill(owner, 0)
            time.sleep(0.5)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)  # The JVM follows when its stdin closes.


def main(address: str, owner: str | None = None) -> None:
    scratch = tempfile.mkdtemp(prefix="serac-spark-")
    if owner:
        threading.Thread(target=_exit_after, args=(int(owner), scratch), daemon=True).start()
    spark = start_spark(scratch, SMALL_QUERIES)
    os.umask(0o077)  # Whoever connects can run code.
    with contextlib.suppress(FileNotFoundError):
        os.unlink(address)
    with Listener(address, "AF_UNIX", backlog=16) as listener:
        while True:
            threading.Thread(target=_serve, args=(spark, listener.accept()), daemon=True).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
