"""Runs the benchmarks: all of them, or those whose names start with the arguments."""

import argparse
import dataclasses
import importlib
import json
import os
import pkgutil
import sys
import traceback

from bench import report, workloads
from bench.harness import Workload
from bench.measure import measure, measure_limit, new_process
from support import tools

RESULTS = tools.CHECKOUT / "build" / "bench.json"
# The order of the report. Other workloads follow these.
ORDER = (
    "plan scan needle load commits upsert deletes compact evolve expire tpch remote ingest replicate add_files orc "
    "serve"
).split()


def rank(name: str) -> int:
    return next((index for index, start in enumerate(ORDER) if name.startswith(start)), len(ORDER))


def all_workloads() -> list[Workload]:
    modules = [importlib.import_module(f"bench.workloads.{m.name}") for m in pkgutil.iter_modules(workloads.__path__)]
    return sorted((each for module in modules for each in module.WORKLOADS), key=lambda each: rank(each.name))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD")
    parser.add_argument("--only", metavar="A,B", help="run only these contenders, and save nothing")
    parser.add_argument("--publish", action="store_true", help="put the saved results in docs/benchmarks.md instead")
    arguments = parser.parse_args()
    saved = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    if arguments.publish:
        report.publish(
            dict(sorted(saved.items(), key=lambda item: rank(item[0]))), tools.CHECKOUT / "docs/benchmarks.md"
        )
        return 0

    chosen = [each for each in all_workloads() if each.name.startswith(tuple(arguments.names) or "")]
    if not chosen:
        parser.error(f"choose among {', '.join(each.name for each in all_workloads())}")
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    tools.debian("time")
    results, failed = {}, []
    with new_process() as spark_process:
        for workload in chosen:
            names = [name for name in workload.contenders if not arguments.only or name in arguments.only.split(",")]
            try:
                measured = {
                    name: dataclasses.asdict(run) for name, run in measure(workload, names, spark_process).items()
                }
                limit = workload.limit and {"part": workload.limit.part, "seconds": measure_limit(workload.limit)}
            except Exception:
                traceback.print_exc()
                failed.append(workload.name)
                continue
            results[workload.name] = {"work": workload.work, "contenders": measured, "limit": limit}
            if measured:
                report.print_result(workload.name, results[workload.name])
            if not arguments.only:
                RESULTS.write_text(json.dumps(saved | results, indent=1))
    report.print_summary(results)
    if failed:
        print(f"failed: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
