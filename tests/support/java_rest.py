"""Java Iceberg's own REST servlet, over its JDBC catalog, on loopback."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from support import tools
from support.hadoop import JAVA
from support.services import free_port, service
from support.spark_server import ICEBERG_VERSION

_SERVER = """
import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.rest.*;
import org.eclipse.jetty.ee10.servlet.*;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.*;

class Catalog {
    public static void main(String[] arguments) throws Exception {
        var settings = Map.of("type", "jdbc", "uri", "jdbc:sqlite:catalog.db", "clients", "1", "jdbc.schema-version", "V1",
                              "jdbc.strict-mode", "true", "warehouse", arguments[1]);
        var catalog = CatalogUtil.buildIcebergCatalog("default", settings, new org.apache.hadoop.conf.Configuration());
        var routes = new ServletContextHandler();
        routes.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(catalog))), "/*");
        routes.getServletHandler().setDecodeAmbiguousURIs(true);
        var server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])));
        server.getConnectors()[0].getConnectionFactory(HttpConnectionFactory.class).getHttpConfiguration()
            .setUriCompliance(UriCompliance.UNSAFE);
        server.setHandler(routes);
        server.start();
        server.join();
    }
}
"""


@contextlib.contextmanager
def java_rest_catalog(folder: Path) -> Iterator[str]:
    """Gives the URI. Its warehouse is `folder`/warehouse."""
    jars = tools.maven(
        "java-rest",
        f"org.apache.iceberg:iceberg-core:{ICEBERG_VERSION}",
        f"org.apache.iceberg:iceberg-core:{ICEBERG_VERSION}:tests",
        "org.eclipse.jetty.ee10:jetty-ee10-servlet:12.0.25",
        "org.apache.hadoop:hadoop-client-runtime:3.4.2",
        "org.xerial:sqlite-jdbc:3.50.3.0",
    )
    port = free_port()
    (folder / "Catalog.java").write_text(_SERVER)
    command = [*JAVA, "-cp", jars / "*", "Catalog.java", port, f"file://{folder}/warehouse"]
    with service(command, port, folder / "catalog.log", cwd=folder):
        yield f"http://127.0.0.1:{port}"
