"""Runs each libFuzzer target, which is built beside the command line, from its seeds.

With SERAC_FUZZ_SECONDS each runs for that long, and the inputs that reach new code are kept for the next run.
An input that finds a fault is saved beside the target, which replays it when given it as an argument.
"""

import os
import subprocess

import pytest

from fuzz.seeds import SEEDS
from support.command import PROGRAM
from support.tools import CHECKOUT

pytestmark = pytest.mark.fuzz

TARGETS = sorted(source.stem.removeprefix("fuzz_") for source in CHECKOUT.glob("tests/fuzz/fuzz_*.c"))
FOLDER = PROGRAM.parent / "fuzz"
SECONDS = os.environ.get("SERAC_FUZZ_SECONDS")
QUICK = ["-runs=3000", "-seed=1"]
# A block may claim up to 2 GB, which is allocated but never touched.
LIMITS = ["-timeout=60", "-rss_limit_mb=4096", "-malloc_limit_mb=4300", "-max_len=16384"]


@pytest.mark.parametrize("target", TARGETS)
def test_no_input_crashes_hangs_or_leaks(serac, target):
    inputs = (FOLDER if SECONDS else serac.folder) / "inputs" / target
    inputs.mkdir(parents=True, exist_ok=True)
    seeds = SEEDS[target](serac)
    assert seeds
    for number, seed in enumerate(seeds):
        (inputs / f"seed-{number}").write_bytes(seed)
    length = [f"-max_total_time={SECONDS}"] if SECONDS else QUICK
    options = [*length, *LIMITS, f"-artifact_prefix={FOLDER}/{target}-", "-verbosity=0", "-print_final_stats=1"]
    subprocess.run([FOLDER / target, *options, inputs], check=True)
