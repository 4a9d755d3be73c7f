"""Hooks for Schemathesis. Generated names lead nowhere, so most requests are aimed at what the catalog holds."""

import itertools
import os
import uuid

import schemathesis

from server.running import SCHEMA, VIEW_VERSION, Client

DESTRUCTIVE = {"dropNamespace", "dropTable", "dropView", "renameTable", "renameView", "unregisterTable"}
PLANNING = {"planTableScan", "fetchPlanningResult", "fetchScanTasks"}

client = Client(os.environ["SERVER_URL"], os.environ["SERVER_TOKEN"])
turns = itertools.count()


def furnish():
    """Creates what requests are allowed to destroy, unless it is still there."""
    for path, body in [
        ("/v1/namespaces", {"namespace": ["empty"]}),
        ("/v1/namespaces/db/tables", {"name": "t", "schema": SCHEMA}),
        ("/v1/namespaces/db/views", {"name": "v", "schema": SCHEMA, "view-version": VIEW_VERSION}),
    ]:
        assert client.send("POST", path, body).status_code in (200, 409)


def operation_id(case):
    return case.operation.definition.raw["operationId"]


@schemathesis.hook
def before_call(context, case, kwargs):
    operation = operation_id(case)
    real = {
        "prefix": "default",
        "namespace": "empty" if operation == "dropNamespace" else "db",
        "table": "loaded" if operation in PLANNING or case.method == "GET" else "t",
        "view": "v",
        "plan-id": os.environ["PLAN_ID"],
    }
    names = [name for name in real if name in case.path_parameters]
    turn = next(turns)
    # Every fourth request keeps the generated names, from some point of the path on.
    if turn % 4 == 3 and names:
        names = names[: turn // 4 % len(names)]
    elif "Idempotency-Key" in case.headers:
        case.headers["Idempotency-Key"] = str(uuid.UUID(int=turn))
    # Schemathesis also tries names that it has seen in replies.
    if case.path_parameters.get("table") == "loaded":
        names.append("table")
    case.path_parameters.update({name: real[name] for name in names})


@schemathesis.hook
def after_call(context, case, response):
    if response.status_code < 300 and operation_id(case) in DESTRUCTIVE:
        furnish()


furnish()
