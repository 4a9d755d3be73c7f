"""TPC-DS: its tables from tpcgen-cli, and its queries in the text that Spark's own tests use."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

from support import tools

SPARK_TESTS = "org.apache.spark:spark-sql_2.13:4.1.4:tests"


def parquet_folder(scale: float) -> Path:
    """A folder with one Parquet file for each table."""

    def fill(folder: Path) -> None:
        program = Path(sys.executable).with_name("tpcgen-cli")
        subprocess.run([program, "tpcds", "parquet", f"--scale-factor={scale}", f"--output-dir={folder}"], check=True)

    return tools.provide(f"tpcds/{scale}", "tpcgen-cli 4.0.0", fill)


def queries() -> dict[str, str]:
    """The 99 queries by name. Four of them have two parts, such as q14a and q14b."""
    (jar,) = tools.maven("spark-tests", SPARK_TESTS, exclude=["*:*"]).glob("*.jar")
    with zipfile.ZipFile(jar) as archive:
        found = filter(None, (re.fullmatch(r"tpcds/(q(\d+)[ab]?)\.sql", name) for name in archive.namelist()))
        texts = {name[1]: archive.read(name[0]).decode() for name in sorted(found, key=lambda name: int(name[2]))}
    # Spark's tests have this column under its name in an older edition of the benchmark.
    return texts | {"q30": texts["q30"].replace("c_last_review_date", "c_last_review_date_sk")}
