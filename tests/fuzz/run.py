"""Builds the fuzz targets with clang, ASan and UBSan, and runs each: run.py SECONDS [TARGET...]

Inputs that reach new code, and any that found a fault, are kept under build/fuzz for the next run.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from fuzz.seeds import SEEDS
from support.command import Serac
from support.tools import CHECKOUT

BUILD = CHECKOUT / "build" / "fuzz"
# A block may claim up to 2 GB, which is allocated but never touched.
LIMITS = ["-timeout=20", "-rss_limit_mb=4096", "-malloc_limit_mb=4300", "-max_len=16384"]


def build():
    settings = ["-DCMAKE_C_COMPILER=clang", "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_FLAGS_DEBUG=-O1 -g1"]
    sanitizers = "-DSERAC_SANITIZE=address,undefined,fuzzer-no-link"
    subprocess.run(["cmake", "-S", CHECKOUT, "-B", BUILD, "-G", "Ninja", *settings, sanitizers], check=True)
    subprocess.run(["cmake", "--build", BUILD, "--target", "fuzz"], check=True)


def fuzz(target, seconds):
    inputs = BUILD / "inputs" / target
    inputs.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(SEEDS[target](Serac(Path(folder)))):
            (inputs / f"seed-{number}").write_bytes(seed)
    options = [f"-max_total_time={seconds}", f"-artifact_prefix={BUILD}/{target}-", "-verbosity=0", *LIMITS]
    return subprocess.run([BUILD / "fuzz" / target, *options, "-print_final_stats=1", inputs]).returncode


if __name__ == "__main__":
    build()
    failed = [target for target in sys.argv[2:] or SEEDS if fuzz(target, int(sys.argv[1]))]
    sys.exit(f"faults in: {', '.join(failed)}" if failed else 0)
