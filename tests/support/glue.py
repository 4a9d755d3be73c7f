"""moto, which stands in for AWS Glue and STS, on loopback."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support.services import free_port, service


@contextlib.contextmanager
def moto(folder: Path) -> Iterator[str]:
    """Gives the endpoint. It serves one request at a time, since moto's check of a version is not atomic."""
    port = free_port()
    program = (
        "from moto.server import DomainDispatcherApplication as App, create_backend_app; "
        "from werkzeug.serving import run_simple; "
        f"run_simple('127.0.0.1', {port}, App(create_backend_app))"
    )
    with service([sys.executable, "-c", program], port, folder / "moto.log"):
        yield f"http://127.0.0.1:{port}"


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
