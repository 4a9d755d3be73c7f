"""What `make package` makes, and pip's own build from git. Each compiles everything again, so they are not in `make test`."""

import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest

from support import tools
from support.command import PROGRAM
from support.tools import CHECKOUT

pytestmark = [pytest.mark.engines, pytest.mark.timeout(1800)]

MERGE = """MERGE INTO db.t t USING (SELECT 2 AS id, 20 AS n UNION ALL SELECT 3, 30) s ON t.id = s.id
    WHEN MATCHED THEN UPDATE SET n = s.n WHEN NOT MATCHED THEN INSERT *"""
COMPACT = "CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'))"
# A shell script, whose $0 is the command.
WORK = f"""
    "$0" sql "SELECT n AS id, n FROM range(3) AS numbers(n)" --output rows.parquet
    "$0" load db.t rows.parquet
    "$0" sql "{MERGE}; {COMPACT}" >/dev/null
    "$0" sql "SELECT sum(n) AS total, (SELECT count(*) FROM db.t.files) AS files FROM db.t"
"""
WORK_OUTPUT = "total,files\n51,1\n"


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def assert_command_works(program, folder):
    assert run("/bin/sh", "-ec", WORK, program, cwd=folder, env={}) == WORK_OUTPUT


def assert_pip_installs(requirement, folder, before_use=lambda: None):
    run(sys.executable, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", requirement)
    before_use()
    assert_command_works(folder / "venv/bin/serac", folder)
    script = f"""import serac
catalog = serac.load_catalog(warehouse="other")
table = catalog.load("db.t", "rows.parquet")
catalog.sql({MERGE!r})
table.rewrite_data_files(options={{"rewrite-all": True}})
print(list(catalog.sql("SELECT sum(n)::int FROM db.t")), len(table.scan().plan_files()))"""
    assert run(folder / "venv/bin/python", "-c", script, cwd=folder, env={}) == "[(51,)] 1\n"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(CHECKOUT / "scripts/package.sh", PROGRAM.parent, folder)
    return lambda pattern: next(folder.glob(pattern))


def test_wheel_carries_its_libraries_but_sqlite(packages, tmp_path):
    names = " ".join(zipfile.ZipFile(packages("*.whl")).namelist())
    assert "libjansson" in names and "libduckdb" in names and "libsqlite" not in names
    assert_pip_installs(packages("*.whl"), tmp_path)


def test_pip_installs_from_git(tmp_path):
    run("git", "clone", CHECKOUT, tmp_path / "clone")
    assert_pip_installs(f"git+file://{tmp_path}/clone", tmp_path, lambda: shutil.rmtree(tmp_path / "clone"))


def test_tarball_works_wherever_it_is_unpacked(packages, tmp_path):
    run("tar", "-xzf", packages("*-linux-*.tar.gz"), "--strip-components", "1", cwd=tmp_path)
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
        f"--include={packages('*.deb')}",
        "--hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount",
    ]
    run("mmdebstrap", *options, *(f"--customize-hook={hook}" for hook in hooks), "bookworm")
    assert (tmp_path / "output").read_text() == WORK_OUTPUT + "The first hundred orders come to 49500.\n"
