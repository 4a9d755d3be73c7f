"""Pinned programs and jars, fetched into $SERAC_DEPS when a test first needs them.

jars = tools.maven("kafka", "org.apache.kafka:kafka_2.13:4.1.0")     # a folder of jars; the classpath is jars / "*"
prefix = tools.conda("minio", "minio-server=2025.01.20.14.49.07")    # programs are in prefix / "bin"
folder = tools.npm("azurite", "azurite@3.35.0")                      # programs are in folder / "node_modules/.bin"
tools.debian("postgresql")
"""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
DEPS = Path(os.environ.get("SERAC_DEPS") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "serac")


def provide(name: str, version: str, fill: Callable[[Path], object]) -> Path:
    """The folder $SERAC_DEPS/name, which `fill` fills from empty unless it already holds `version`."""
    folder = DEPS / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    stamp = folder / ".version"
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != version:
            print(f"serac: preparing {folder} ({version})", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            stamp.write_text(version)
    return folder


def debian(*packages: str) -> None:
    subprocess.run([CHECKOUT / "scripts/deps/debian.sh", *packages], check=True)


def _run(package: str, *command: str | Path) -> None:
    if not shutil.which(command[0]):
        debian(package)
    subprocess.run(command, check=True)


def _dependency_xml(coordinate: str, exclude: Sequence[str]) -> str:
    elements = zip(("groupId", "artifactId", "version", "classifier"), coordinate.split(":"))
    exclusions = "".join(
        "<exclusion><groupId>{}</groupId><artifactId>{}</artifactId></exclusion>".format(*name.split(":"))
        for name in exclude
    )
    identity = "".join(f"<{element}>{text}</{element}>" for element, text in elements)
    return f"<dependency>{identity}<exclusions>{exclusions}</exclusions></dependency>"


def maven(name: str, *coordinates: str, exclude: Sequence[str] = ()) -> Path:
    """Jars given as GROUP:ARTIFACT:VERSION[:CLASSIFIER], with their dependencies but for `exclude` ("*:*" is all)."""

    def fill(folder: Path) -> None:
        dependencies = "".join(_dependency_xml(coordinate, exclude) for coordinate in coordinates)
        pom = folder / "pom.xml"
        pom.write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>serac</groupId><artifactId>jars</artifactId>"
            f"<version>0</version><dependencies>{dependencies}</dependencies></project>"
        )
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
        _run("maven", "mvn", "-q", "-B", "-f", pom, goal, "-DincludeScope=runtime", f"-DoutputDirectory={folder}")

    return provide(f"maven/{name}", " ".join([*coordinates, *(f"-{name}" for name in exclude)]), fill)


def conda(name: str, *packages: str) -> Path:
    """An environment of conda-forge packages given as NAME=VERSION. It needs `micromamba` on the PATH."""

    def fill(folder: Path) -> None:
        if not shutil.which("micromamba"):
            raise RuntimeError(f"{name} comes from conda-forge: install micromamba and put it on the PATH")
        folder.rmdir()
        create = ["micromamba", "create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, "--prefix", folder, *packages], check=True)

    return provide(f"conda/{name}", " ".join(packages), fill)


def npm(name: str, *packages: str) -> Path:
    """npm packages given as NAME@VERSION."""

    def fill(folder: Path) -> None:
        _run("npm", "npm", "install", "--silent", "--no-audit", "--no-fund", "--prefix", folder, *packages)

    return provide(f"npm/{name}", " ".join(packages), fill)
