"""Vended credentials and remote signing, against MinIO."""

import boto3
import pyarrow as pa
import pytest
import requests
from botocore.exceptions import ClientError

from server.running import serve, table_path
from support import minio
from support.command import Serac
from support.rows import assert_same_rows

T = table_path("db.t")


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with minio.minio(tmp_path_factory.mktemp("minio")) as running:
        yield running


@pytest.fixture(scope="module")
def lake(s3, tmp_path_factory):
    """A server whose warehouse is on S3, with db.t, db.t2 and secret.t; and a reader and a writer of db."""
    serac = Serac(tmp_path_factory.mktemp("lake"), "--catalog", "sqlite:///catalog.db", "--warehouse", "s3://lake/w")
    for key, value in s3.properties.items():
        serac.options += ["--set", f"{key}={value}"]
    serac.environment["AWS_ENDPOINT_URL"] = s3.endpoint
    for name in ("db.t", "db.t2", "secret.t"):
        serac.load(name, pa.table({"id": [1]}))
    with serve(serac, "--sts-role", "arn:aws:iam::000000000000:role/serac") as server:
        server.reader = server.caller("reader", ("read", "db"))
        server.writer = server.caller("writer", ("write", "db"))
        yield server


def token_of(client):
    return client.session.headers["Authorization"].split()[1]


def vended_client(caller):
    config = caller.call("GET", T + "/credentials")["storage-credentials"][0]["config"]
    keys = [config[f"s3.{name}"] for name in ("access-key-id", "secret-access-key", "session-token")]
    return boto3.Session(*keys, region_name=config["client.region"]).client("s3", endpoint_url=config["s3.endpoint"])


def test_vended_credentials_reach_the_table_alone(lake):
    writer, reader = vended_client(lake.writer), vended_client(lake.reader)
    writer.put_object(Bucket="lake", Key="w/db/t/x", Body=b"x")
    assert reader.get_object(Bucket="lake", Key="w/db/t/x")["Body"].read() == b"x"
    assert reader.list_objects_v2(Bucket="lake", Prefix="w/db/t/")["KeyCount"] > 1
    refused = [
        lambda: reader.put_object(Bucket="lake", Key="w/db/t/x"),
        lambda: writer.put_object(Bucket="lake", Key="w/db/t2/x"),
        lambda: writer.delete_object(Bucket="lake", Key="w/secret/t/x"),
        lambda: writer.list_objects_v2(Bucket="lake", Prefix="w/"),
    ]
    for attempt in refused:
        with pytest.raises(ClientError, match="AccessDenied"):
            attempt()
    lake.writer.create_table("db.*")
    assert lake.writer.refused("GET", table_path("db.*") + "/credentials")[0] == 403


def sign(caller, method, uri, headers=None, body=None):
    request = {"region": "us-east-1", "method": method, "uri": uri, "headers": headers or {}, "body": body}
    return caller.send("POST", T + "/sign", request)


def send_signed(caller, method, uri, data=None):
    signed = sign(caller, method, uri).json()
    headers = {name: values[0] for name, values in signed["headers"].items()}
    return requests.request(method, signed["uri"], headers=headers, data=data, timeout=60)


def test_only_requests_inside_the_table_are_signed(lake, s3):
    bucket = f"{s3.endpoint}/lake"
    assert send_signed(lake.writer, "PUT", f"{bucket}/w/db/t/a%3Db", b"y").ok
    assert send_signed(lake.reader, "GET", f"{bucket}/w/db/t/a%3Db").content == b"y"
    assert "a=b" in send_signed(lake.reader, "GET", f"{bucket}?list-type=2&prefix=w%2Fdb%2Ft%2F").text
    assert sign(lake.reader, "PUT", f"{bucket}/w/db/t/x").status_code == 403
    refused = [
        ("GET", f"{bucket}/w/db/t2/x"),
        ("GET", f"{bucket}/w/db/t/%2E%2E/t2/x"),
        ("GET", f"{bucket}2/w/db/t/x"),
        ("GET", "http://other.test/lake/w/db/t/x"),
        ("GET", f"{bucket}?list-type=2&prefix=w/db/t"),
        ("GET", f"{bucket}?list-type=2&prefix=w/db/t/&prefix=w/"),
        ("PUT", f"{bucket}/w/db/t/x?acl"),
        ("PUT", f"{bucket}/w/db/t/x", {"X-Amz-Copy-Source": ["lake/w/secret/t/x"]}),
        ("DELETE", bucket),
        ("POST", f"{bucket}?delete", {}, "<Delete><Object><Key>w/db/t/x</Key></Object></Delete>"),
    ]
    assert [sign(lake.writer, *request).status_code for request in refused] == [403] * len(refused)
    assert send_signed(lake.writer, "DELETE", f"{bucket}/w/db/t/a%3Db").ok


def test_pyiceberg_writes_with_vended_credentials(lake):
    rows = pa.table({"id": [1, 2]})
    lake.pyiceberg(token=token_of(lake.writer)).create_table("db.python", rows.schema).append(rows)
    assert_same_rows(lake.serac.scan("db.python"), rows)


@pytest.mark.parametrize("delegation", ["vended-credentials", "remote-signing"])
def test_spark_writes_with_no_keys_of_its_own(lake, s3, spark_catalog, delegation):
    name = "db." + delegation.replace("-", "_")
    settings = {"type": "rest", "uri": lake.url, "token": token_of(lake.writer), "s3.endpoint": s3.endpoint}
    spark = spark_catalog(settings | {"header.X-Iceberg-Access-Delegation": delegation})
    spark.sql(f"CREATE TABLE {name} AS SELECT 1L AS id")
    lake.serac.load(name, pa.table({"id": [2]}))
    assert_same_rows(spark.scan(name), [(1,), (2,)])
