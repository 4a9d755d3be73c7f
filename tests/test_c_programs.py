"""Runs the C tests, which are built beside the command line: tests/LAYER/test_NAME.c becomes tests/LAYER_NAME."""

import os
import subprocess

import pytest

from support.command import PROGRAM, SANITIZERS
from support.tools import CHECKOUT

THREADED = ("pthread_create", "base/pool.h", "parallel_stream.h")


def program(source):
    text = source.read_text()
    marks = [pytest.mark.soak] if "SERAC_SOAK" in text or "soak_factor" in text else []
    if any(word in text for word in THREADED):
        marks.append(pytest.mark.races)
    return pytest.param(f"{source.parent.name}_{source.stem.removeprefix('test_')}", marks=marks)


@pytest.mark.sanitize
@pytest.mark.parametrize("name", list(map(program, sorted(CHECKOUT.glob("tests/*/test_*.c")))))
def test_c_program_passes(name, tmp_path):
    environment = os.environ | SANITIZERS | {"TMPDIR": str(tmp_path)}
    result = subprocess.run(
        PROGRAM.parent / "tests" / name, cwd=CHECKOUT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert result.returncode == 0, result.stdout.decode(errors="replace")[-6000:]
