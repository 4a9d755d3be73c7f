"""MinIO, an S3 server, on loopback."""

import contextlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import tools
from support.services import free_port, service

ACCESS_KEY = "serac-test"
SECRET_KEY = "not-a-real-secret"
BUCKET = "lake"


@dataclass
class Minio:
    endpoint: str

    @property
    def properties(self) -> dict[str, str]:
        """For serac, PyIceberg and Java alike."""
        return {
            "s3.endpoint": self.endpoint,
            "s3.access-key-id": ACCESS_KEY,
            "s3.secret-access-key": SECRET_KEY,
            "s3.region": "us-east-1",
            "s3.path-style-access": "true",
        }

    def client(self, name: str = "s3") -> Any:
        import boto3

        keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
        return boto3.client(name, endpoint_url=self.endpoint, region_name="us-east-1", **keys)


def _create_bucket(client: Any) -> None:
    """MinIO answers 503 until it has started."""
    deadline = time.monotonic() + 120
    while True:
        try:
            client.create_bucket(Bucket=BUCKET)
            return
        except client.exceptions.BucketAlreadyOwnedByYou:
            return
        except client.exceptions.ClientError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def program() -> Path:
    return tools.conda("minio", "minio-server=2025.01.20.14.49.07") / "bin/minio"


def environment(folder: Path) -> dict[str, str]:
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "MINIO_ROOT_USER": ACCESS_KEY,
        "MINIO_ROOT_PASSWORD": SECRET_KEY,
        "MINIO_REGION": "us-east-1",
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_KMS_SECRET_KEY": "test-key:" + "A" * 43 + "=",
    }


@contextlib.contextmanager
def minio(folder: Path) -> Iterator[Minio]:
    """A server that keeps its files in `folder` and has the bucket BUCKET."""
    port = free_port()
    command = [program(), "server", "--quiet", "--address", f"127.0.0.1:{port}", folder / "objects"]
    with service(command, port, folder / "minio.log", env=environment(folder)):
        server = Minio(f"http://127.0.0.1:{port}")
        _create_bucket(server.client())
        yield server
