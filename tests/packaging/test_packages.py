"""What `make package` makes, and pip's own build from git. Each compiles everything again, so they are not in `make test`."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from support.command import PROGRAM
from support.tools import CHECKOUT

pytestmark = [pytest.mark.engines, pytest.mark.timeout(1800)]

MERGE = """MERGE INTO db.t t USING (SELECT 2 AS id, 20 AS n UNION ALL SELECT 3, 30) s ON t.id = s.id
    WHEN MATCHED THEN UPDATE SET n = s.n WHEN NOT MATCHED THEN INSERT *"""
COMPACT = "CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'))"


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def assert_command_works(program, folder):
    def serac(*arguments):
        return run(program, *arguments, cwd=folder, env={})

    serac("sql", "SELECT n AS id, n FROM range(3) AS numbers(n)", "--output", "rows.parquet")
    serac("load", "db.t", "rows.parquet")
    serac("sql", f"{MERGE}; {COMPACT}")
    assert serac("sql", "SELECT sum(n) AS total FROM db.t") == "total\n51\n"
    assert serac("plan", "db.t").count("\n") == 2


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


def test_debian_package_names_its_dependencies(packages, tmp_path):
    assert "libsqlite3-0" in run("dpkg-deb", "--field", packages("*.deb"), "Depends")
    run("dpkg-deb", "--extract", packages("*.deb"), tmp_path)
    assert_command_works(tmp_path / "usr/bin/serac", tmp_path)
