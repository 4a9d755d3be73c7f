"""Reports the line coverage of src/ that gcov counted in a build folder, and fails when it is below the floors."""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from fnmatch import fnmatch
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
DELETION = (
    "expire",
    "retention",
    "orphans",
    "census",
    "provenance",
    "purge",
    "guard",
    "garbage",
    "reachable",
    "moving_table",
)
# The least percentage of each part, and its files.
PARTS = {
    "all of src": (90, ["src/*"]),
    "commits and deletion": (98, ["src/commit/*", *(f"src/table/maintenance/cleanup/{name}*" for name in DELETION)]),
}

# For each file, whether each of its lines ran.
Lines = dict[str, dict[int, bool]]


def measure(build: Path) -> Lines:
    """gcov is given the compiler's notes, so a file that never ran counts too."""
    notes = [path for path in build.glob("CMakeFiles/*/src/**/*.gcno") if is_current(path)]
    output = subprocess.run(["gcov", "--json-format", "--stdout", *notes], check=True, capture_output=True).stdout
    lines: Lines = defaultdict(dict)
    for report in map(json.loads, output.splitlines()):
        for file in report["files"]:
            path = (build / file["file"]).resolve()
            if path.is_relative_to(CHECKOUT):
                ran = lines[str(path.relative_to(CHECKOUT))]
                for line in file["lines"]:
                    ran[line["line_number"]] = ran.get(line["line_number"], False) or line["count"] > 0
    return lines


def is_current(notes: Path) -> bool:
    """A build folder keeps the notes of sources that were deleted."""
    return (CHECKOUT / "src" / str(notes).rpartition(".dir/src/")[2]).with_suffix("").exists()


def write_missed_lines(lines: Lines, report: Path) -> None:
    missed = {path: sorted(number for number in ran if not ran[number]) for path, ran in lines.items()}
    with report.open("w") as out:
        for path in sorted(filter(missed.get, missed), key=lambda path: -len(missed[path])):
            print(f"{path} ({len(missed[path])} of {len(lines[path])}):", *missed[path], file=out)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    build = parser.parse_args().build
    lines = measure(build)
    write_missed_lines(lines, build / "missed.txt")
    print(f"The lines that never ran are listed in {build / 'missed.txt'}")
    is_short = False
    for part, (floor, patterns) in PARTS.items():
        ran = [ran for path in lines if any(fnmatch(path, glob) for glob in patterns) for ran in lines[path].values()]
        print(f"{part}: {sum(ran)} of {len(ran)} lines, {sum(ran) / len(ran):.1%} (at least {floor}% wanted)")
        is_short |= 100 * sum(ran) < floor * len(ran)
    return int(is_short)


if __name__ == "__main__":
    sys.exit(main())
