"""startup: the program's fixed cost."""

import subprocess
import time

from bench.harness import Answer, Trial, Workload

LAUNCHES = 200


def serac(trial: Trial) -> Answer:
    command = trial.runner.command("--version")
    started = time.perf_counter()
    outputs = {subprocess.check_output(command) for _ in range(LAUNCHES)}
    trial.seconds = (time.perf_counter() - started) / LAUNCHES
    return lambda: outputs


WORKLOADS = [Workload("startup", f"`serac --version`, the mean of {LAUNCHES} launches", {"serac": serac})]
