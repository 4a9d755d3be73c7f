"""The wheel of `make wheel`, as a user without a compiler installs it."""

import json
import re
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

from manual.pages import BLOCK, ORDERS
from support.command import PROGRAM
from support.packages import assert_command_works, run
from support.tools import CHECKOUT

pytestmark = [pytest.mark.engines, pytest.mark.timeout(1800)]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(CHECKOUT / "scripts/build_wheel.sh", PROGRAM.parent, folder)
    [built] = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The programs of a new environment, with what the examples import. pip can find no compiler."""
    programs = tmp_path_factory.mktemp("venv") / "bin"
    run(sys.executable, "-m", "venv", programs.parent)
    run(programs / "pip", "install", "--no-index", wheel, env={"PATH": str(programs)})
    peers = [f"{name}=={version(name)}" for name in ("pyarrow", "polars")]
    run(Path(sys.executable).with_name("uv"), "pip", "install", "--python", programs / "python", *peers)
    return programs


def test_auditwheel_accepts_it_as_manylinux_2_28(wheel):
    assert wheel.name.endswith("-cp310-abi3-manylinux_2_28_x86_64.whl")
    report = json.loads(run(sys.executable, "-m", "auditwheel", "show", "--json", wheel))
    assert int(re.fullmatch(r"manylinux_2_(\d+)_x86_64", report["overall_tag"])[1]) <= 28


def test_it_carries_its_libraries_but_sqlite(wheel, installed):
    names = " ".join(zipfile.ZipFile(wheel).namelist())
    assert "libjansson" in names and "libduckdb" in names and "libsqlite" not in names
    for name in ("serac", "_native.abi3.so"):
        [file] = installed.parent.glob(f"lib/*/site-packages/serac/{name}")
        folders = re.search(r"Library rpath: \[(.*)\]", run("readelf", "--dynamic", file))[1].split(":")
        assert all(folder.startswith("$ORIGIN") for folder in folders)


def test_it_carries_the_command_line(installed, tmp_path):
    assert_command_works(installed / "serac", tmp_path)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_it_runs_the_first_python_example(installed, serac, page):
    serac.parquet("orders.parquet", ORDERS)
    example = next(code for _, kind, code in BLOCK.findall((CHECKOUT / page).read_text()) if kind == "python")
    assert "EU" in run(installed / "python", "-c", example, cwd=serac.folder, env={})
    [catalog] = serac.folder.glob("**/catalog.db")
    assert catalog.parent == serac.warehouse and any(serac.warehouse.rglob("*.parquet"))
