"""The two contract suites, tests/io/test_contract.c and tests/catalog/test_contract.c, on every store and catalog."""

import subprocess

import pytest

from support.command import PROGRAM

ENGINES = pytest.mark.engines
FILESYSTEM_LACKS = "views moves transactions"


def run_contract(serac, layer, properties, *first):
    command = [PROGRAM.parent / f"tests/{layer}_contract", *first, *map("=".join, properties.items())]
    result = subprocess.run(command, env=serac.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout.decode(errors="replace")


@pytest.mark.parametrize(
    "store",
    ["s3", "azure", pytest.param("gcs", marks=pytest.mark.sanitize), pytest.param("hdfs", marks=ENGINES)],
)
def test_store_keeps_the_contracts(store, serac, request):
    properties = request.getfixturevalue(f"{store}_store")
    run_contract(serac, "io", properties, properties["warehouse"] + "-files")
    run_contract(serac, "catalog", properties | {"type": "filesystem", "lacks": FILESYSTEM_LACKS})


@pytest.mark.parametrize(
    ("catalog", "lacks"),
    [
        pytest.param("filesystem", FILESYSTEM_LACKS, marks=pytest.mark.sanitize),
        pytest.param("rest", "", marks=pytest.mark.sanitize),
        pytest.param("java_rest", "", marks=ENGINES),
        ("postgres", ""),
        ("glue", "views nesting transactions"),
        pytest.param("hive", "nesting transactions odd-names", marks=ENGINES),
    ],
)
def test_catalog_keeps_the_contract(catalog, lacks, serac, request):
    run_contract(serac, "catalog", request.getfixturevalue(f"{catalog}_catalog") | {"lacks": lacks})
