"""moto, which stands in for AWS Glue and STS, on loopback."""

import contextlib
import json
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support.services import free_port, service
from support.web import Reply, Request, Responder, forward, json_reply, serving


def _checking_versions(url: str) -> Responder:
    """moto ignores the VersionId of an update, which Glue documents as a condition."""
    lock = threading.Lock()

    def respond(request: Request) -> Reply:
        with lock:
            if request.headers.get("x-amz-target") == "AWSGlue.UpdateTable":
                update = json.loads(request.body)
                name = json.dumps(
                    {"DatabaseName": update["DatabaseName"], "Name": update["TableInput"]["Name"]}
                ).encode()
                headers = request.headers | {"x-amz-target": "AWSGlue.GetTable", "content-length": str(len(name))}
                version = json.loads(forward(url, Request("POST", "/", headers, name)).body)["Table"]["VersionId"]
                if update.get("VersionId", version) != version:
                    return json_reply({"__type": "ConcurrentModificationException", "Message": "Update failed"}, 400)
            return forward(url, request)

    return respond


@contextlib.contextmanager
def moto(folder: Path) -> Iterator[str]:
    """Gives the endpoint."""
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]
    with service(command, port, folder / "moto.log"), serving(_checking_versions(f"http://127.0.0.1:{port}")) as url:
        yield url


def glue_properties(endpoint: str) -> dict[str, str]:
    return {
        "type": "glue",
        "glue.endpoint": endpoint,
        "glue.region": "us-east-1",
        "glue.access-key-id": "test",
        "glue.secret-access-key": "test",
    }


def glue_client(endpoint: str) -> Any:
    import boto3

    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    return boto3.client("glue", endpoint_url=endpoint, region_name="us-east-1", **keys)
