"""Vended credentials and remote signing, against MinIO."""

import base64
import hashlib

import boto3
import pyarrow as pa
import pytest
import requests
from botocore.exceptions import ClientError

from server.running import Client, serve, serve_on_s3, table_path
from support.rows import assert_same_rows

T = table_path("db.t")


@pytest.fixture(scope="module")
def lake(s3, tmp_path_factory):
    """A server whose warehouse is on S3, with db.t, db.t2 and secret.t; and a reader and a writer of db."""
    with serve_on_s3(tmp_path_factory.mktemp("lake"), s3) as server:
        for name in ("db.t", "db.t2", "secret.t"):
            server.serac.load(name, pa.table({"id": [1]}))
        server.reader = server.caller("reader", ("read", "db"))
        server.writer = server.caller("writer", ("write", "db"))
        yield server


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


def send(signed, method, data=None, given=None):
    headers = {name: values[0] for name, values in (signed["headers"] | (given or {})).items()}
    return requests.request(method, signed["uri"], headers=headers, data=data, timeout=60)


def send_signed(caller, method, uri, data=None):
    return send(sign(caller, method, uri).json(), method, data)


def deletion(*keys):
    return "<Delete>" + "".join(f"<Object><Key>{key}</Key></Object>" for key in keys) + "</Delete>"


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
        ("POST", f"{bucket}?delete"),
        ("POST", f"{bucket}?delete", {}, deletion("w/db/t/x", "w/db/t2/x")),
        ("POST", f"{bucket}?delete", {}, deletion("w/db/t/&#46;&#46;/t2/x")),
        ("POST", f"{bucket}?delete&policy", {}, deletion("w/db/t/x")),
    ]
    assert [sign(lake.writer, *request).status_code for request in refused] == [403] * len(refused)
    assert send_signed(lake.writer, "DELETE", f"{bucket}/w/db/t/a%3Db").ok


def test_a_signed_deletion_in_bulk_stays_in_the_table_whatever_body_is_sent(lake, s3):
    uri, keys = f"{s3.endpoint}/lake?delete", ["w/db/t/gone", "w/secret/t/kept"]
    for key in keys:
        s3.client().put_object(Bucket="lake", Key=key)
    assert sign(lake.reader, "POST", uri, body=deletion(keys[0])).status_code == 403
    sent = deletion(*keys).encode()
    digest = {"Content-MD5": [base64.b64encode(hashlib.md5(sent).digest()).decode()]}
    assert (
        "AccessDenied"
        in send(sign(lake.writer, "POST", uri, digest, deletion(keys[0])).json(), "POST", sent, digest).text
    )
    assert [s3.client().list_objects_v2(Bucket="lake", Prefix=key)["KeyCount"] for key in keys] == [0, 1]
    with serve(lake.serac) as without_role:
        refusal = sign(Client(without_role.url, lake.writer.token), "POST", uri, body=deletion(keys[0]))
        assert refusal.status_code == 403 and "--sts-role" in refusal.text


def test_pyiceberg_writes_with_vended_credentials(lake):
    rows = pa.table({"id": [1, 2]})
    lake.pyiceberg(token=lake.writer.token).create_table("db.python", rows.schema).append(rows)
    assert_same_rows(lake.serac.scan("db.python"), rows)


@pytest.mark.parametrize("delegation", ["vended-credentials", "remote-signing"])
def test_spark_writes_with_no_keys_of_its_own(lake, s3, spark_catalog, delegation):
    name = "db." + delegation.replace("-", "_")
    settings = {"type": "rest", "uri": lake.url, "token": lake.writer.token, "s3.endpoint": s3.endpoint}
    spark = spark_catalog(settings | {"header.X-Iceberg-Access-Delegation": delegation})
    spark.sql(f"CREATE TABLE {name} AS SELECT 1L AS id")
    lake.serac.load(name, pa.table({"id": [2]}))
    assert_same_rows(spark.scan(name), [(1,), (2,)])
    replaced = lake.serac.plan(name)["file_path"].to_pylist()
    lake.serac.sql(f"TRUNCATE TABLE {name}")
    spark.sql(f"REFRESH TABLE {name}", f"CALL system.expire_snapshots('{name}', TIMESTAMP '2999-01-01 00:00:00')")
    for location in replaced:
        assert s3.client().list_objects_v2(Bucket="lake", Prefix=location.removeprefix("s3://lake/"))["KeyCount"] == 0
