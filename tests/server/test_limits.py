"""Each limit of the server allows its own figure, and refuses one more."""

import resource
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from server.running import SCHEMA, serve, set_property, table_path, wait_for

TABLES = "/v1/namespaces/db/tables"


def location_of(server, length):
    return (f"file://{server.serac.warehouse}/db" + "/folder" * length)[: length - 1] + "x"


def commit_of(count):
    changes = [{"identifier": {"namespace": ["db"], "name": f"t{number}"}} for number in range(count)]
    return {"table-changes": [change | set_property("k", "v") for change in changes]}


def namespace(**properties):
    return "/v1/namespaces", {"namespace": ["other"], "properties": properties}


def table(**members):
    return TABLES, {"name": "t", "schema": SCHEMA, **members}


def with_properties(count):
    """A new table gets the first of these anyway."""
    return table(properties={"write.parquet.compression-codec": "zstd"} | {f"k{each}": "" for each in range(1, count)})


REQUESTS = {
    "name": (255, lambda _, size: table(name="n" * size)),
    "namespace": (255, lambda _, size: ("/v1/namespaces", {"namespace": ["n" * size]})),
    "location": (900, lambda server, size: table(location=location_of(server, size))),
    "folder": (255, lambda server, size: table(location=f"{server.serac.warehouse}/db/{'f' * size}")),
    "table properties": (25_000, lambda _, size: with_properties(size)),
    "namespace properties": (1000, lambda _, size: namespace(**{f"k{number}": "" for number in range(size)})),
    "namespace key": (255, lambda _, size: namespace(**{"k" * size: ""})),
    "namespace value": (1000, lambda _, size: namespace(key="v" * size)),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_request_may_reach_a_limit_and_not_pass_it(server, name):
    limit, request = REQUESTS[name]
    status, _, message = server.refused("POST", *request(server, limit + 1))
    assert status == 400 and str(limit) in message
    assert server.call("GET", TABLES)["identifiers"] == []
    assert server.call("GET", "/v1/namespaces")["namespaces"] == [["db"]]
    server.call("POST", *request(server, limit))


def test_a_commit_changes_up_to_1000_tables(server):
    for number in range(1000):
        server.create_table(f"db.t{number}")
    status, _, message = server.refused("POST", "/v1/transactions/commit", commit_of(1001))
    assert status == 400 and "1000 tables" in message
    assert "k" not in server.call("GET", table_path("db.t999"))["metadata"]["properties"]
    server.call("POST", "/v1/transactions/commit", commit_of(1000))
    assert server.call("GET", table_path("db.t999"))["metadata"]["properties"]["k"] == "v"


def is_answered(connection):
    try:
        connection.request("GET", "/ready")
        return bool(connection.getresponse().read())
    except ConnectionError:
        connection.close()
        return False


def test_1024_connections_are_served_under_the_usual_limit_on_open_files_and_one_more_is_closed(serac):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
        server = stack.enter_context(serve(serac))
        resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
        server.create_namespace("db")
        *others, extra = (HTTPConnection(urlsplit(server.url).netloc, timeout=60) for _ in range(1024))
        for connection in *others, extra:
            stack.callback(connection.close)
        assert all(map(is_answered, others))
        assert not is_answered(extra)
        server.create_table("db.t")
        others[0].close()
        wait_for(lambda: is_answered(extra))
