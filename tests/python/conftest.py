"""Makes the built package importable. In these tests `serac` is the package, and `runner` the command line."""

import sys

import pytest

from support.command import PROGRAM, Serac

sys.path.insert(0, str(PROGRAM.parent / "python"))


@pytest.fixture
def runner(tmp_path):
    return Serac(tmp_path)


@pytest.fixture
def catalog(runner):
    from serac import load_catalog

    with load_catalog(f"sqlite:///{runner.warehouse}/catalog.db", warehouse=runner.warehouse) as opened:
        yield opened
