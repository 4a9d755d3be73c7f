"""serac and another engine take turns writing one table, through each catalog and on each store."""

import pyarrow as pa
import pytest
from pyiceberg.catalog import load_catalog

from support import glue
from support.rows import assert_same_rows

ENGINES = pytest.mark.engines
ODD = "a/b c+d%20=ż"
EXPECTED = [(1, ODD), (2, ODD), (3, "x"), (4, "x")]


def row(number):
    return pa.table({"id": [number], "part": [EXPECTED[number - 1][1]]})


def take_turns(serac, name, append, scan):
    serac.load(name, row(1), "--partition-by", "part")
    append(2)
    serac.load(name, row(3))
    append(4)
    assert_same_rows(serac.scan(name), EXPECTED)
    assert_same_rows(scan(), EXPECTED)


def with_pyiceberg(serac, catalog):
    take_turns(
        serac,
        "turns.t",
        lambda number: catalog.load_table("turns.t").append(row(number)),
        lambda: catalog.load_table("turns.t").scan().to_arrow(),
    )


@pytest.mark.parametrize("kind", ["postgres", "glue", "rest", pytest.param("java_rest", marks=ENGINES)])
def test_pyiceberg_takes_turns_through_a_catalog(kind, serac, configure, request):
    properties = request.getfixturevalue(f"{kind}_catalog")
    configure(properties)
    driver = {"uri": properties["uri"].replace(":", "+psycopg2:", 1)} if kind == "postgres" else {}
    with_pyiceberg(serac, load_catalog("default", **(properties | driver)))


@pytest.mark.parametrize("kind", ["s3", "azure"])
def test_pyiceberg_takes_turns_on_a_store(kind, serac, configure, request):
    properties = request.getfixturevalue(f"{kind}_store") | {"py-io-impl": "pyiceberg.io.pyarrow.PyArrowFileIO"}
    # PyArrow takes the account from a property, and not from the location.
    properties["warehouse"] = properties["warehouse"].replace("@serac.dfs.core.windows.net", "")
    properties["uri"] = f"sqlite:///{serac.folder}/catalog.db"
    configure(properties)
    with_pyiceberg(serac, load_catalog("default", **properties))


@pytest.mark.parametrize(
    "fixture",
    ["filesystem_catalog", pytest.param("hive_catalog", marks=ENGINES), pytest.param("hdfs_store", marks=ENGINES)],
)
def test_spark_takes_turns(fixture, serac, configure, spark_catalog, request):
    properties = {"type": "hadoop"} | request.getfixturevalue(fixture)
    configure(properties)
    spark = spark_catalog(properties)
    take_turns(
        serac,
        "turns.t",
        lambda number: spark.sql(f"INSERT INTO turns.t VALUES {EXPECTED[number - 1]}"),
        lambda: spark.scan("turns.t"),
    )


def test_a_lagging_hint_hides_no_commit(serac, configure, filesystem_catalog):
    configure(filesystem_catalog)
    serac.load("db.t", row(1))
    serac.load("db.t", row(2))
    hint = serac.warehouse / "db/t/metadata/version-hint.text"
    for stale in ("1\n", "garbage", "99"):
        hint.write_text(stale)
        assert len(serac.scan("db.t")) == 2


def test_a_plain_glue_table_is_not_taken_for_an_iceberg_one(serac, configure, glue_catalog):
    configure(glue_catalog)
    serac.load("db.t", row(1))
    client = glue.glue_client(glue_catalog["glue.endpoint"])
    client.create_table(DatabaseName="db", TableInput={"Name": "plain", "TableType": "EXTERNAL_TABLE"})
    assert "plain" not in serac.run("sql", "SHOW TABLES IN db").stdout
    assert "db.plain does not exist" in serac.fails("sql", "DROP TABLE db.plain")
    assert client.get_table(DatabaseName="db", Name="plain")


def test_files_are_loaded_from_a_store_by_glob(serac, s3):
    for number in (1, 2):
        s3.client().upload_file(str(serac.parquet("f.parquet", row(number))), "lake", f"incoming/{number} +.parquet")
    serac.options += [word for pair in s3.properties.items() for word in ("--set", "=".join(pair))]
    serac.run("load", "db.t", "s3a://lake/incoming/*.parquet")
    assert_same_rows(serac.scan("db.t"), EXPECTED[:2])
    assert_same_rows(serac.sql("SELECT * FROM read_parquet('s3://lake/incoming/*.parquet')"), EXPECTED[:2])
