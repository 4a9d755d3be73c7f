"""Runs the C tests."""

import pytest

from support import c_programs
from support.command import PROGRAM

# A program gets a marker if its source holds one of the words.
MARKERS = {
    "soak": ("SERAC_SOAK", "soak_factor"),
    "races": ("pthread_create", "base/pool.h", "parallel_stream.h"),
    "corpus": ("/corpus",),
}


def program(name):
    markers = [marker for marker, words in MARKERS.items() if any(word in c_programs.SOURCES[name] for word in words)]
    return pytest.param(name, marks=[getattr(pytest.mark, marker) for marker in markers])


@pytest.mark.sanitize
@pytest.mark.parametrize("name", list(map(program, c_programs.SOURCES)))
def test_c_program_passes(name, tmp_path):
    c_programs.assert_passes([PROGRAM.parent / "tests" / name], tmp_path)
