"""A build backend that only reports a source package's recorded metadata.

`pip download` asks the backend for metadata, and the real ones answer by compiling the whole package, which takes
minutes. serac wants only some files inside it.
"""

import shutil
from email import message_from_bytes
from pathlib import Path


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    name = message_from_bytes(Path("PKG-INFO").read_bytes())["Name"]
    folder = Path(metadata_directory) / f"{name}.dist-info"
    folder.mkdir()
    shutil.copy("PKG-INFO", folder / "METADATA")
    return folder.name
