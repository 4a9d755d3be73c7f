"""A cross build for aarch64, run under qemu: its C tests, and tables that pass between it and this machine's build."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from interop.samples import sample
from manual.pages import ORDERS
from support import c_programs
from support.command import PROGRAM, Serac
from support.packages import assert_command_works, run
from support.rows import assert_same_rows
from support.tools import CHECKOUT

pytestmark = [pytest.mark.engines, pytest.mark.timeout(1800)]

BUILD = PROGRAM.parent / "aarch64"


@pytest.fixture(scope="module")
def qemu():
    run("make", "aarch64-build", "WERROR=OFF", f"BUILD={PROGRAM.parent}", cwd=CHECKOUT)
    assert "AArch64" in run("readelf", "--file-header", BUILD / "serac")
    return ["/usr/bin/qemu-aarch64", "-L", run(CHECKOUT / "scripts/deps/aarch64.sh").strip()]


@pytest.fixture
def arm(qemu, tmp_path):
    """The command line for aarch64, on the same warehouse as the fixture `serac`."""
    return Serac(tmp_path, program=[*qemu, BUILD / "serac"])


@pytest.fixture(scope="module")
def c_runs(qemu, tmp_path_factory):
    """Emulation is slow, so the programs run on every processor at once."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield {
            name: pool.submit(c_programs.assert_passes, [*qemu, BUILD / "tests" / name], tmp_path_factory.mktemp(name))
            for name in c_programs.SOURCES
        }


@pytest.mark.parametrize("name", c_programs.SOURCES)
def test_c_program_passes(c_runs, name):
    c_runs[name].result()


@pytest.mark.parametrize("file_format", ["parquet", "avro"])
def test_every_type_passes_between_the_architectures(serac, arm, file_format):
    for name, writer, reader in (("db.from_arm", arm, serac), ("db.to_arm", serac, arm)):
        writer.load(name, sample(3), "--property", f"write.format.default={file_format}")
        assert_same_rows(reader.scan(name), sample(3))
        reader.run("check", name, "--deep")


def test_buckets_bounds_and_deletes_written_there_are_right_here(serac, arm, pyiceberg):
    arm.load("db.orders", ORDERS, "--partition-by", "month(shipped), bucket(4, customer)")
    arm.sql("ALTER TABLE db.orders SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')")
    arm.sql("DELETE FROM db.orders WHERE id % 10 = 3")
    wanted = "customer = 'customer 7' AND id > 100"
    expected = [(number,) for number in range(128, 1001, 40)]
    for reader in (serac, arm):
        assert len(reader.scan("db.orders")) == 900
        assert_same_rows(reader.scan("db.orders", "--where", wanted, "--select", "id"), expected)
    assert_same_rows(pyiceberg.load_table("db.orders").scan(wanted, ("id",)).to_arrow(), expected)


def test_sql_runs_on_duckdb_for_aarch64(arm, tmp_path):
    launcher = tmp_path / "serac"
    launcher.write_text(f'#!/bin/sh\nexec {" ".join(arm.command())} "$@"\n')
    launcher.chmod(0o755)
    assert_command_works(launcher, tmp_path)
