"""The tarball, the Debian package and the source package of `make package`."""

import shlex
import sys

import pytest

from support import tools
from support.command import PROGRAM
from support.packages import WORK, WORK_OUTPUT, assert_command_works, run
from support.tools import CHECKOUT

pytestmark = [pytest.mark.engines, pytest.mark.timeout(1800)]


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(CHECKOUT / "scripts/package.sh", PROGRAM.parent, folder)
    return folder


def test_pip_builds_and_installs_the_source_package(packages, tmp_path):
    [source] = (path for path in packages.glob("*.tar.gz") if "-linux-" not in path.name)
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    # How well it is optimised makes no difference here, and costs most of the time.
    run(tmp_path / "venv/bin/pip", "install", "-Ccmake.build-type=None", source)
    assert_command_works(tmp_path / "venv/bin/serac", tmp_path)
    script = "import serac; print(len(serac.load_catalog().load_table('db.t').scan().plan_files()))"
    assert run(tmp_path / "venv/bin/python", "-c", script, cwd=tmp_path, env={}) == "1\n"


def test_tarball_works_wherever_it_is_unpacked(packages, tmp_path):
    run("tar", "-xzf", next(packages.glob("*-linux-*.tar.gz")), "--strip-components", "1", cwd=tmp_path)
    assert f"{tmp_path}/lib/serac/libjansson" in run("ldd", tmp_path / "lib/libserac.so")
    assert_command_works(tmp_path / "bin/serac", tmp_path)


def test_debian_package_installs_on_a_bare_system(packages, tmp_path):
    """apt resolves its dependencies in a new root. The command needs no others, and a C program only a compiler."""
    tools.debian("mmdebstrap")
    build = "cc example.c $(pkg-config --cflags --libs serac) -o example && ./example"
    hooks = [
        f'chroot "$1" sh -ec {shlex.quote(WORK)} serac >"$1/output"',
        f"upload {CHECKOUT}/examples/append_and_scan.c /example.c",
        'APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install --yes gcc libc6-dev pkgconf -o DPkg::Chroot-Directory="$1"',
        f'chroot "$1" sh -ec {shlex.quote(build)} >>"$1/output"',
        f"download /output {tmp_path}/output",
    ]
    options = [
        "--variant=essential",
        "--format=null",
        f"--include={next(packages.glob('*.deb'))}",
        "--hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount",
    ]
    run("mmdebstrap", *options, *(f"--customize-hook={hook}" for hook in hooks), "bookworm")
    assert (tmp_path / "output").read_text() == WORK_OUTPUT + "The first hundred orders come to 49500.\n"
