"""What the small inflater buys over libdeflate, on the manifests of the plan workload."""

import subprocess

from bench.workloads.plan import many_files
from support.command import PROGRAM, local_path

if __name__ == "__main__":
    manifests = sorted(local_path(many_files()).parent.glob("manifest-*.avro"))
    subprocess.run([PROGRAM.with_name("serac_inflaters"), *manifests], check=True)
