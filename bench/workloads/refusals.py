"""refusals: how long input past a limit keeps serac busy."""

import time

from bench.harness import Answer, Trial, Workload
from limits.refusals import CASES, prepare
from support.command import Serac


def serac(trial: Trial) -> Answer:
    times = {}
    for number, name in enumerate(CASES):
        runner = Serac(trial.folder / str(number))
        runner.folder.mkdir()
        refusal = prepare(name, runner)
        started = time.perf_counter()
        refusal.run(runner)
        times[name] = time.perf_counter() - started
    trial.notes["slowest:"] = max(times, key=times.__getitem__)
    trial.seconds = max(times.values())
    return lambda: list(times)


WORKLOADS = [
    Workload(
        "refusals", f"The slowest refusal of {len(CASES)} inputs past a limit, under a cap of 1 GB", {"serac": serac}
    )
]
