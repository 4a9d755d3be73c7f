"""What the tests of builds and packages share: running a tool, and some work for an installed command."""

import subprocess
from pathlib import Path
from typing import Any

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


def run(*command: str | Path, **options: Any) -> str:
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, (result.stdout + result.stderr)[-6000:]
    return str(result.stdout)


def assert_command_works(program: Path, folder: Path) -> None:
    assert run("/bin/sh", "-ec", WORK, program, cwd=folder, env={}) == WORK_OUTPUT
