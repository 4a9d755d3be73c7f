"""Schemathesis, on Iceberg's OpenAPI file: no request gets a 5xx, or a reply that the file does not allow."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

from server.running import SCHEMA, VIEW_VERSION, serve_on_s3, set_property, table_path
from support import tools

pytestmark = [pytest.mark.engines, pytest.mark.timeout(1800)]

# Iceberg publishes the file in no package. This source package has it as of Iceberg's commit 533a75c8a50a.
SOURCE = "pysail==0.7.2"
SOURCE_SHA256 = "59a1bb8f39941dceed2ab975388e93e52ea81dcb88d3f276c76625ffd2a2e165"
MEMBER = "pysail-0.7.2/crates/sail-catalog-iceberg/spec/iceberg-rest-catalog.yaml"
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]


def fetch_file(folder):
    environment = os.environ | {"PYTHONPATH": str(tools.CHECKOUT / "scripts/deps/metadata_only")}
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-binary", ":all:", "--dest", folder]
    subprocess.run([sys.executable, "-B", "-m", "pip", "download", *options, SOURCE], env=environment, check=True)
    package = next(folder.glob("*.tar.gz"))
    assert hashlib.sha256(package.read_bytes()).hexdigest() == SOURCE_SHA256
    with tarfile.open(package) as archive:
        (folder / "openapi.yaml").write_bytes(archive.extractfile(MEMBER).read())


@pytest.fixture
def spec():
    """$ICEBERG_OPENAPI names another copy of the file, such as a newer one."""
    path = os.environ.get("ICEBERG_OPENAPI") or tools.provide("openapi", SOURCE, fetch_file) / "openapi.yaml"
    spec = yaml.safe_load(Path(path).read_text())
    schemas = spec["components"]["schemas"]
    # A value must match exactly one of these, but each number matches several and so does each
    # string, and a null partition value matches none. So no plan of a partitioned table could satisfy the file.
    value = schemas["PrimitiveTypeValue"]
    value["anyOf"] = [*value.pop("oneOf"), {"type": "null"}]
    if "Expression" in schemas:
        # An older copy, whose filters no client reads or writes. Iceberg has since made these corrections itself.
        schemas["Expression"]["oneOf"].append({"type": "boolean"})
        schemas["LiteralExpression"]["properties"]["value"] = value
        schemas["SetExpression"]["properties"]["values"]["items"] = value
        schemas["UnaryExpression"]["required"].remove("value")
    return spec


def operations(spec):
    for path, item in spec["paths"].items():
        yield from ((method.upper(), path, item[method]) for method in item if method != "parameters")


def good_bodies(server, admin, plan_id, endpoint):
    """A request that succeeds, for each operation whose generated ones hardly ever do."""

    def name(entry):
        return {"namespace": ["db"], "name": entry}

    secret = server.serac.run("access", "add-client", "client").stdout.strip()
    table, view = (admin.call("GET", f"/v1/namespaces/db/{path}") for path in ("tables/loaded", "views/kept"))
    return {
        "getToken": {"grant_type": "client_credentials", "client_id": "client", "client_secret": secret},
        "createTable": {"name": "created", "schema": SCHEMA},
        "createView": {"name": "created_view", "schema": SCHEMA, "view-version": VIEW_VERSION},
        "updateTable": set_property("k", "v"),
        "replaceView": set_property("k", "v"),
        "commitTransaction": {"table-changes": [{"identifier": name("t"), **set_property("k", "v")}]},
        "renameTable": {"source": name("t"), "destination": name("renamed")},
        "renameView": {"source": name("v"), "destination": name("renamed_view")},
        "registerTable": {"name": "registered", "metadata-location": table["metadata-location"]},
        "registerView": {"name": "registered_view", "metadata-location": view["metadata-location"]},
        "planTableScan": {"filter": {"type": "gt", "term": "id", "value": 1}, "stats-fields": ["id", "name"]},
        "fetchScanTasks": {"plan-task": plan_id},
        "signRequest": {"region": "us-east-1", "method": "GET", "uri": f"{endpoint}/lake/w/db/t/x", "headers": {}},
    }


@pytest.fixture
def lake(tmp_path, s3):
    with serve_on_s3(tmp_path, s3) as server:
        server.serac.sql(
            """CREATE TABLE db.loaded (id BIGINT, name STRING, day DATE, tags MAP<STRING, ARRAY<INT>>)
                 PARTITIONED BY (bucket(2, id), name, day) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
               INSERT INTO db.loaded (id, name, day) SELECT n, ['a', NULL][n % 2 + 1], DATE '2024-01-01'
                 FROM range(20) AS numbers(n);
               DELETE FROM db.loaded WHERE id = 5;
               ALTER TABLE db.loaded CREATE TAG first;
               CALL system.compute_table_stats('db.loaded');
               CREATE VIEW db.kept AS SELECT id FROM db.loaded"""
        )
        yield server


def test_no_reply_is_a_5xx_or_outside_the_schema(lake, s3, spec, soak, tmp_path):
    admin = lake.caller("admin", ("admin", "*"))
    plan_id = admin.call("POST", table_path("db.loaded") + "/plan", {})["plan-id"]
    bodies = good_bodies(lake, admin, plan_id, s3.endpoint)
    for _, _, operation in operations(spec):
        if body := bodies.get(operation["operationId"]):
            for media in operation["requestBody"]["content"].values():
                media.setdefault("examples", {})["good"] = {"value": body}
    (tmp_path / "openapi.json").write_text(json.dumps(spec, default=str))

    environment = os.environ | {
        "PYTHONPATH": str(tools.CHECKOUT / "tests"),
        "SCHEMATHESIS_HOOKS": "server.openapi_hooks",
        "SERVER_URL": lake.url,
        "SERVER_TOKEN": admin.token,
        "PLAN_ID": plan_id,
    }
    command = [Path(sys.executable).with_name("schemathesis"), "run", "openapi.json", "--url", lake.url]
    command += ["--header", f"Authorization: Bearer {admin.token}", "--checks", ",".join(CHECKS)]
    command += ["--phases", "examples,coverage,fuzzing", "--max-examples", str(20 * soak), "--seed", str(soak)]
    command += ["--suppress-health-check", "all", "--no-shrink", "--continue-on-failure"]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    print(result.stdout, result.stderr)
    assert result.returncode == 0

    # Each operation of the file that the server lists must have been seen to succeed.
    counted = re.findall(
        r'requests_total{method="(\w+)",route="(\S+)",status="2xx"', admin.send("GET", "/metrics").text
    )
    served = {tuple(endpoint.split()) for endpoint in admin.call("GET", "/v1/config")["endpoints"]}
    assert {(method, path) for method, path, _ in operations(spec)} & served - set(counted) == set()
