"""Java Iceberg's REST Compatibility Kit and REST fixture."""

from importlib import resources
from pathlib import Path

from support import tools

# The newest release whose iceberg-open-api test jars are published.
ICEBERG = "org.apache.iceberg:iceberg-{}:1.11.0{}"


def hadoop_jars() -> list[Path]:
    """Hadoop's client, which Java Iceberg needs for local files, and what it logs through."""
    jars = Path(str(resources.files("pyspark") / "jars"))
    return [*jars.glob("hadoop-client-*.jar"), *jars.glob("commons-logging*.jar"), *jars.glob("jcl-over-slf4j*.jar")]


def class_path() -> str:
    parts = [
        ("open-api", ":tests"),
        ("open-api", ":test-fixtures"),
        ("core", ""),
        ("core", ":tests"),
        ("api", ":tests"),
    ]
    folder = tools.maven(
        "rest-kit",
        *(ICEBERG.format(*part) for part in parts),
        "org.junit.jupiter:junit-jupiter:5.14.1",
        "org.junit.platform:junit-platform-console:1.14.1",
        "org.junit.platform:junit-platform-suite:1.14.1",
        "org.assertj:assertj-core:3.27.6",
        "org.awaitility:awaitility:4.3.0",
        "org.mockito:mockito-core:4.11.0",
        "org.eclipse.jetty.ee10:jetty-ee10-servlet:12.1.4",
        "org.xerial:sqlite-jdbc:3.50.3.0",
    )
    return ":".join(map(str, [folder / "*", *hadoop_jars()]))
