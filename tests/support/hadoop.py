"""The Hive Metastore and HDFS on loopback, each in a JVM, from the jars of Spark's distribution and Maven."""

import contextlib
import importlib.util
import os
import time
from collections.abc import Iterator
from pathlib import Path

from support import tools
from support.services import free_port, service

JAVA = ["java", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def spark_jars() -> Path:
    found = importlib.util.find_spec("pyspark")
    assert found and found.origin
    return Path(found.origin).parent / "jars"


# Hive 2.3's own launcher listens on every address, so this one hands its processor to a server on loopback.
_METASTORE = """
import java.net.InetSocketAddress;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.*;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

class Metastore {
    public static void main(String[] arguments) throws Exception {
        HiveConf conf = new HiveConf();
        org.apache.hadoop.hive.metastore.txn.TxnDbUtil.prepDb(conf);
        IHMSHandler handler = RetryingHMSHandler.getProxy(conf, new HiveMetaStore.HMSHandler("test", conf, false), false);
        TServerSocket socket = new TServerSocket(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])));
        new TThreadPoolServer(new TThreadPoolServer.Args(socket).processor(new TSetIpAddressProcessor<>(handler))).serve();
    }
}
"""


@contextlib.contextmanager
def hive_metastore(folder: Path) -> Iterator[str]:
    """Gives the URI. Its own warehouse is `folder`/warehouse."""
    port = free_port()
    settings = {
        "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "hive.metastore.warehouse.dir": f"file://{folder}/warehouse",
        "hive.metastore.schema.verification": "false",
        "hive.metastore.disallow.incompatible.col.type.changes": "false",
        "datanucleus.schema.autoCreateAll": "true",
        "datanucleus.connectionPoolingType": "DBCP",
    }
    (folder / "Metastore.java").write_text(_METASTORE)
    command = [*JAVA, *(f"-D{key}={value}" for key, value in settings.items()), "-cp", spark_jars() / "*"]
    with service([*command, "Metastore.java", port], port, folder / "metastore.log", cwd=folder):
        yield f"thrift://127.0.0.1:{port}"


_HDFS = """
import java.nio.file.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

class Hdfs {
    public static void main(String[] arguments) throws Exception {
        Configuration conf = new Configuration();
        conf.setInt("dfs.ls.limit", 2);
        MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, new java.io.File("blocks"))
            .nameNodePort(Integer.parseInt(arguments[0])).nameNodeHttpPort(Integer.parseInt(arguments[1])).build();
        cluster.waitActive();
        Files.createFile(Path.of("ready"));
        Thread.currentThread().join();
    }
}
"""


@contextlib.contextmanager
def hdfs(folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Gives the root location, and the properties that reach it."""
    jars = tools.maven(
        "hdfs",
        "org.apache.hadoop:hadoop-client-minicluster:3.4.2",
        "junit:junit:4.13.2",
        "javax.xml.bind:jaxb-api:2.3.1",
        "org.mockito:mockito-core:4.11.0",
    )
    port, web_port = free_port(), free_port()
    (folder / "Hdfs.java").write_text(_HDFS)
    command = [*JAVA, "-cp", jars / "*", "Hdfs.java", port, web_port]
    environment = os.environ | {"HADOOP_USER_NAME": "root"}
    with service(command, port, folder / "hdfs.log", cwd=folder, env=environment) as process:
        while not (folder / "ready").exists():
            assert process.poll() is None, (folder / "hdfs.log").read_text()
            time.sleep(0.2)
        yield f"hdfs://127.0.0.1:{port}", {"hdfs.webhdfs-uri": f"http://127.0.0.1:{web_port}", "hdfs.user": "root"}
