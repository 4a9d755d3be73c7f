"""A build backend that only reports a source package's recorded metadata.

`pip download` asks the backend for metadata, and meson-python answers by compiling the whole package, which takes
minutes. serac wants only the C sources inside it.
"""

import shutil
from pathlib import Path


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    folder = Path(metadata_directory) / "nanoarrow.dist-info"
    folder.mkdir()
    shutil.copy("PKG-INFO", folder / "METADATA")
    return folder.name
