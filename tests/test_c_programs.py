"""Runs the C tests, which are built beside the command line: tests/LAYER/test_NAME.c becomes tests/LAYER_NAME."""

import os
import subprocess

import pytest

from support.command import PROGRAM
from support.tools import CHECKOUT

SOURCES = sorted(CHECKOUT.glob("tests/*/test_*.c"))


@pytest.mark.sanitize
@pytest.mark.parametrize("name", [f"{source.parent.name}_{source.stem.removeprefix('test_')}" for source in SOURCES])
def test_c_program_passes(name, tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path), "UBSAN_OPTIONS": "print_stacktrace=1"}
    result = subprocess.run(
        PROGRAM.parent / "tests" / name, cwd=CHECKOUT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert result.returncode == 0, result.stdout.decode(errors="replace")[-6000:]
