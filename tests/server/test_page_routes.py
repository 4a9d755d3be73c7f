"""What the web page asks the server for, without a browser."""

import pyarrow as pa
import pytest

pytestmark = pytest.mark.sanitize

T = "/page/namespaces/db/tables/t"


def records(reply):
    return [dict(zip(reply["columns"], row)) for row in reply["rows"]]


def test_each_part_describes_the_table(serac, server):
    serac.load("db.t", pa.table({"id": [1, 2, 3], "region": ["EU", "EU", None]}), "--partition-by", "region")
    assert len(records(server.call("GET", T + "/preview"))) == 3
    assert len(records(server.call("GET", T + "/partitions"))) == 2
    [manifest] = records(server.call("GET", T + "/manifests"))
    files = server.call("GET", T + "/files", params={"manifest": manifest["path"]})["files"]
    assert {file["path"] for file in files} == set(serac.plan("db.t")["file_path"].to_pylist())
    health = server.call("GET", T + "/health")
    assert health["figures"]["Data files"] == sum(size["files"] for size in health["sizes"]) == 2
    assert server.refused("GET", T + "/other")[0] == 404


def test_the_page_and_its_files_are_served(server):
    assert "page.js" in server.send("GET", "/").text
    assert "javascript" in server.send("GET", "/page/page.js").headers["Content-Type"]
    assert server.refused("GET", "/page/other.js")[0] == 404
