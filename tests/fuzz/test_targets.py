"""Runs each libFuzzer target, which is built beside the command line, from its seeds.

With SERAC_FUZZ_SECONDS each gets that much processor time, and inputs that reach new code are kept for the next run.
An input that finds a fault is saved beside the target, which replays it when given it as an argument.
"""

import math
import os
import subprocess

import pytest

from fuzz.seeds import SEEDS
from support.command import PROGRAM
from support.tools import CHECKOUT

pytestmark = [pytest.mark.fuzz, pytest.mark.corpus]

TARGETS = sorted(source.stem.removeprefix("fuzz_") for source in CHECKOUT.glob("tests/fuzz/fuzz_*.c"))
FOLDER = PROGRAM.parent / "fuzz"
SECONDS = os.environ.get("SERAC_FUZZ_SECONDS")
QUICK = ["-runs=3000", "-seed=1"]
# A block may claim up to 2 GB, which is allocated but never touched.
LIMITS = ["-timeout=60", "-rss_limit_mb=4096", "-malloc_limit_mb=4300", "-max_len=16384"]


def fuzz(target, inputs, length):
    """Gives the processor time that the run got, which on a busy machine is far less than it lasted."""
    options = [*length, *LIMITS, f"-artifact_prefix={FOLDER}/{target}-", "-verbosity=0", "-print_final_stats=1"]
    before = os.times()
    subprocess.run([FOLDER / target, *options, inputs], check=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


@pytest.mark.parametrize("target", TARGETS)
def test_no_input_crashes_hangs_or_leaks(serac, target):
    inputs = (FOLDER if SECONDS else serac.folder) / "inputs" / target
    inputs.mkdir(parents=True, exist_ok=True)
    seeds = SEEDS[target](serac)
    assert seeds
    for number, seed in enumerate(seeds):
        (inputs / f"seed-{number}").write_bytes(seed)
    if not SECONDS:
        fuzz(target, inputs, QUICK)
        return
    owed = float(SECONDS)
    while owed > 0:
        owed -= fuzz(target, inputs, [f"-max_total_time={math.ceil(owed) + 1}"])
