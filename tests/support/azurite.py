"""Azurite, Microsoft's emulator of Azure Blob Storage, on loopback."""

import base64
import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from support import tools
from support.services import free_port, service

ACCOUNT = "serac"
KEY = base64.b64encode(b"not a real key").decode()
CONTAINER = "lake"


@contextlib.contextmanager
def azurite(folder: Path) -> Iterator[dict[str, str]]:
    """Gives the properties that reach it. It has the container CONTAINER."""
    from pyarrow.fs import AzureFileSystem

    program = tools.npm("azurite", "azurite@3.35.0") / "node_modules/.bin/azurite-blob"
    port = free_port()
    command = [program, "--blobHost", "127.0.0.1", "--blobPort", port, "--inMemoryPersistence", "--disableTelemetry"]
    environment = os.environ | {"AZURITE_ACCOUNTS": f"{ACCOUNT}:{KEY}"}
    with service([*command, "--skipApiVersionCheck"], port, folder / "azurite.log", env=environment, cwd=folder):
        places = {"blob_storage_authority": f"127.0.0.1:{port}", "dfs_storage_authority": f"127.0.0.1:{port}"}
        options = {
            "account_name": ACCOUNT,
            "account_key": KEY,
            "blob_storage_scheme": "http",
            "dfs_storage_scheme": "http",
        }
        AzureFileSystem(**places, **options).create_dir(CONTAINER)
        yield {f"adls.{key.replace('_', '-')}": value for key, value in (places | options).items()}
