import datetime
import json

import pyarrow as pa
import pytest

from support.avro_files import edit_manifests, manifest_list, manifests
from support.command import local_path
from support.peers import duckdb_scan
from support.rows import assert_same_rows, tuples

pytestmark = pytest.mark.sanitize

ROWS = pa.table(
    {
        "id": range(40),
        "a-b": [f"name {number % 2}" for number in range(40)],
        "1day": [datetime.date(2024, 1, 1 + number // 4) for number in range(40)],
    }
)


@pytest.fixture
def table(serac):
    serac.load("db.t", ROWS, "--partition-by", "`a-b`, day(`1day`)")
    return "db.t"


def walk(schema):
    yield schema
    for child in schema.values() if isinstance(schema, dict) else schema:
        if isinstance(child, dict | list):
            yield from walk(child)


def test_schemas_are_spelled_as_the_strictest_readers_need(serac, table):
    (manifest,) = manifests(serac, table)
    for node in [*walk(manifest.schema), *walk(manifest_list(serac, table).schema)]:
        if not isinstance(node, dict):
            continue
        assert list(node) != ["type"]
        assert node.get("type") != "array" or "element-id" in node or node["logicalType"] == "map"
        for field in node.get("fields", []):
            assert isinstance(field["field-id"], int)
            assert not isinstance(field["type"], list) or (field["type"][0], field["default"]) == ("null", None)
    partition = manifest.field("data_file", "partition")["type"]["fields"]
    assert [field["name"] for field in partition] == ["a_x2Db", "_1day_day"]
    assert partition[1]["type"] == ["null", {"type": "int", "logicalType": "date"}]
    assert manifest.field("data_file", "equality_ids")["type"][1]["items"] == "int"


def test_headers_lengths_and_summaries_are_complete(serac, table):
    (manifest,), (listed,) = manifests(serac, table), manifest_list(serac, table).records
    metadata = serac.metadata(table)
    assert json.loads(manifest.metadata["schema"]) == metadata["schemas"][0]
    assert json.loads(manifest.metadata["partition-spec"]) == metadata["partition-specs"][0]["fields"]
    assert listed["manifest_length"] == manifest.path.stat().st_size
    assert all(summary["lower_bound"] and summary["upper_bound"] for summary in listed["partitions"])
    for entry in manifest.records:
        assert entry["data_file"]["file_size_in_bytes"] == local_path(entry["data_file"]["file_path"]).stat().st_size


@pytest.mark.parametrize("codec", ["uncompressed", "gzip", "snappy", "zstd"])
def test_java_reads_each_codec_and_serac_reads_javas(serac, spark, codec):
    serac.sql(
        f"CREATE NAMESPACE db; CREATE TABLE db.t (id BIGINT) TBLPROPERTIES ('write.manifest.compression-codec' = '{codec}')"
    )
    serac.sql("INSERT INTO db.t VALUES (1)")
    spark.sql("INSERT INTO db.t VALUES (2)")
    assert_same_rows(spark.scan("db.t"), serac.scan("db.t"))
    assert serac.scan("db.t").num_rows == 2


def reverse_fields(manifest):
    manifest.field("data_file")["type"]["fields"].reverse()
    manifest.field("data_file", "partition")["type"]["fields"].reverse()
    manifest.schema["fields"].reverse()


def rename_fields(manifest):
    manifest.field("data_file", "record_count")["name"] = "rows"
    for entry in manifest.records:
        entry["data_file"]["rows"] = entry["data_file"].pop("record_count")


def add_unknown_field(manifest):
    kind = {"type": "map", "values": ["null", "double", {"type": "array", "items": "string"}]}
    manifest.field("data_file")["type"]["fields"].insert(1, {"name": "extra", "type": kind, "field-id": 999})
    for entry in manifest.records:
        entry["data_file"]["extra"] = {"a": None, "b": 1.5, "c": ["x", "y"]}


def put_null_last(manifest):
    for field in manifest.field("data_file")["type"]["fields"]:
        if isinstance(field["type"], list):
            field["type"].reverse()
            del field["default"]


def write_days_as_ints(manifest):
    manifest.field("data_file", "partition", "_1day_day")["type"] = ["null", "int"]
    for entry in manifest.records:
        partition = entry["data_file"]["partition"]
        partition["_1day_day"] = (partition["_1day_day"] - datetime.date(1970, 1, 1)).days


@pytest.mark.parametrize("edit", [reverse_fields, rename_fields, add_unknown_field, put_null_last, write_days_as_ints])
def test_other_writers_layouts_give_the_same_plan(serac, table, edit):
    where = ("--where", "id >= 21 AND `1day` < DATE '2024-01-08' AND `a-b` = 'name 0'")
    expected = serac.plan(table, *where)
    edit_manifests(serac, table, edit, codec="deflate", sync_interval=1)
    assert_same_rows(serac.plan(table, *where), expected)
    assert expected.num_rows == 2


def test_missing_metrics_and_summary_bounds_prune_nothing(serac, table):
    def drop_metrics(manifest):
        for entry in manifest.records:
            entry["data_file"] |= dict.fromkeys(["value_counts", "null_value_counts", "lower_bounds", "upper_bounds"])

    edit_manifests(serac, table, drop_metrics)
    listing = manifest_list(serac, table)
    listing.records[0]["partitions"] = [{"contains_null": True}] * 2
    listing.write()
    assert serac.plan(table, "--where", "id IS NULL OR id = 99").num_rows == 20
    assert tuples(serac.scan(table, "--where", "`a-b` = 'name 1' AND id < 2", "--select", "id")) == [(1,)]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda entry: entry.update(status=7), "7 is not a status"),
        (lambda entry: entry.update(status=0), "has no sequence number"),
        (lambda entry: entry["data_file"].update(content=1), "cannot share a manifest"),
        (lambda entry: entry["data_file"].update(file_format="LANCE"), '"LANCE" is not supported'),
        (lambda entry: entry["data_file"].update(file_path="a\0b"), "zero byte"),
        (lambda entry: entry["data_file"].update(key_metadata=b"key"), "encrypted"),
    ],
)
def test_an_entry_that_cannot_be_used_is_refused_by_name(serac, table, change, words):
    edit_manifests(serac, table, lambda manifest: change(manifest.records[3]))
    assert words in serac.fails("scan", table)


def test_a_list_that_lost_its_blocks_is_not_an_empty_table(serac, table):
    listing = manifest_list(serac, table)
    listing.records.clear()
    listing.write()
    assert listing.path.name in serac.fails("scan", table)


def test_plans_are_pyicebergs_under_each_files_own_spec(serac, pyiceberg):
    from pyiceberg.transforms import BucketTransform

    rows = ROWS.rename_columns(["id", "name", "day"])
    serac.load("db.t", rows, "--partition-by", "name")
    table = pyiceberg.load_table("db.t")
    with table.update_spec() as spec:
        spec.remove_field("name").add_field("id", BucketTransform(4)).add_identity("day")
    table.append(rows)
    serac.load("db.t", rows)
    table.refresh()
    for where in ["name = 'name 1'", "id = 7", "id IN (1, 39)", "day >= '2024-01-09'", "id < 5 OR name = 'none'"]:
        expected = {task.file.file_path for task in table.scan(where).plan_files()}
        assert set(serac.plan("db.t", "--where", where)["file_path"].to_pylist()) == expected, where


def test_fixed_partition_values_pass_between_all_engines(serac, pyiceberg, spark, duckdb):
    rows = pa.table({"id": [1, 2, 3], "code": pa.array([b"\x06ab", b"xyz", None], pa.binary(3))})
    serac.load("db.t", rows, "--partition-by", "code")
    table = pyiceberg.load_table("db.t")
    assert_same_rows(table.scan().to_arrow(), rows)
    assert_same_rows(duckdb_scan(duckdb, table.metadata_location), rows)
    spark.sql("INSERT INTO db.t SELECT * FROM db.t")
    table.refresh().append(rows)
    assert_same_rows(serac.scan("db.t", "--where", "code = X'066162'"), [(1, b"\x06ab")] * 3)
    serac.run("check", "db.t", "--deep")
