"""The C tests, which are built beside the command line: tests/LAYER/test_NAME.c becomes tests/LAYER_NAME."""

import os
import subprocess
from pathlib import Path

from support.command import SANITIZERS
from support.tools import CHECKOUT

SOURCES = {
    f"{source.parent.name}_{source.stem.removeprefix('test_')}": source.read_text()
    for source in sorted(CHECKOUT.glob("tests/*/test_*.c"))
}


def assert_passes(command: list[str | Path], scratch: Path) -> None:
    environment = os.environ | SANITIZERS | {"TMPDIR": str(scratch)}
    result = subprocess.run(command, cwd=CHECKOUT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout.decode(errors="replace")[-6000:]
