"""Java Iceberg's REST Compatibility Kit."""

import subprocess
from xml.etree import ElementTree

import pytest

from server.running import serve
from support import rest_kit

pytestmark = pytest.mark.engines


def test_the_kit_passes(serac):
    # Some of its tests put tables under /tmp by name.
    with serve(serac, "--allow-location", "/tmp", "--allow-location", serac.folder) as server:
        settings = {
            "rck.local": "false",
            "rck.requires-namespace-create": "true",
            "rck.supports-variant": "true",
            "uri": server.url,
            "io-impl": "org.apache.iceberg.hadoop.HadoopFileIO",
            "java.io.tmpdir": serac.folder,
        }
        command = ["java", "-XX:TieredStopAtLevel=1", "-cp", rest_kit.class_path()]
        command += [f"-D{key}={value}" for key, value in settings.items()]
        command += [
            "org.junit.platform.console.ConsoleLauncher",
            "execute",
            "--details=summary",
            "--reports-dir=reports",
        ]
        command += ["--select-class=org.apache.iceberg.rest.RESTCompatibilityKitSuite"]
        result = subprocess.run(command, cwd=serac.folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    cases = list(ElementTree.parse(serac.folder / "reports/TEST-junit-platform-suite.xml").iter("testcase"))
    assert sum(case.find("skipped") is None for case in cases) > 140
