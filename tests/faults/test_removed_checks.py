"""Shows that the tests catch bugs: a program is linked again with one check taken out, and its tests must fail.

`make soak` does this for everything in removals.py. `make test` takes the conflict validations alone, and runs their
scripted races in place of the simulation, which may need a hundred seeds.
"""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import replace

import pytest

from faults.removals import CONFLICTS, DELETION_GUARDS, OTHER_COMMIT_CHECKS, SIMULATION, VALIDATIONS
from support.command import PROGRAM
from support.tools import CHECKOUT

BUILD = PROGRAM.parent
QUICK = [replace(one, caught_by=CONFLICTS) if one.caught_by == SIMULATION else one for one in VALIDATIONS]
REMOVALS = VALIDATIONS + OTHER_COMMIT_CHECKS + DELETION_GUARDS if "SERAC_SOAK" in os.environ else QUICK
# The simulation stops at its first failure, so more seeds cost nothing when a check is needed.
SEEDS_FACTOR = "20"


def build_again(target, output, extra):
    """Runs the compiler's command for one of Ninja's targets, with another output, and with `extra` first."""
    line = subprocess.check_output(["ninja", "-t", "commands", "-s", target], cwd=BUILD, text=True)
    line = re.sub(r"^: && | && :$| -M[TF] \S+| -MD| -[oc] \S+| -Werror\b(?!=)", "", line.strip())
    words = shlex.split(line)
    first_option = next(index for index, word in enumerate(words) if word.startswith("-"))
    subprocess.run([*words[:first_option], *extra, *words[first_option:], "-o", output], cwd=BUILD, check=True)


def link_without(removal, program, folder):
    """The edited object comes before the library, so the linker never takes the original."""
    source = (CHECKOUT / "src" / removal.source).read_text()
    assert source.count(removal.text) == 1, f"{removal.source} has changed: update removals.py"
    (folder / "edited.c").write_text(source.replace(removal.text, removal.replacement))
    original = f"CMakeFiles/serac_objects.dir/src/{removal.source}.o"
    build_again(original, folder / "edited.o", ["-w", "-c", folder / "edited.c"])
    build_again(program, folder / "edited", [folder / "edited.o"])
    return folder / "edited"


@pytest.mark.soak
@pytest.mark.parametrize("removal", REMOVALS, ids=lambda removal: removal.name)
def test_a_removed_check_is_missed(removal, tmp_path):
    if removal.caught_by.startswith("commit_"):
        command = [link_without(removal, f"tests/{removal.caught_by}", tmp_path)]
        environment = {"SERAC_SOAK": SEEDS_FACTOR}
    else:
        file, words = removal.caught_by.split()
        command = [sys.executable, "-m", "pytest", "-x", f"tests/{file}", "-k", words, f"--basetemp={tmp_path}/tests"]
        environment = {"SERAC_PROGRAM": str(link_without(removal, "serac", tmp_path))}
    result = subprocess.run(command, cwd=CHECKOUT, env=os.environ | environment, capture_output=True, text=True)
    print(result.stdout[-600:], result.stderr[-600:])
    assert result.returncode != 0 and "FAILED" in result.stdout + result.stderr
