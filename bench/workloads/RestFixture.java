import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;

/**
 * The servlet, adapter and JDBC catalog of Java Iceberg's REST fixture, on loopback: its own launcher listens on every
 * address. The arguments are a port and a warehouse.
 */
public class RestFixture {
  public static void main(String[] arguments) throws Exception {
    Map<String, String> settings =
        Map.of(
            "type", "jdbc",
            "uri", "jdbc:sqlite:" + arguments[1] + "/catalog.db",
            "warehouse", "file://" + arguments[1],
            "jdbc.schema-version", "V1",
            "jdbc.busy_timeout", "30000");
    Catalog catalog = CatalogUtil.buildIcebergCatalog("default", settings, new Configuration());
    ServletContextHandler context = new ServletContextHandler(ServletContextHandler.NO_SESSIONS);
    context.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(catalog))), "/*");
    Server server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])));
    server.setHandler(context);
    server.start();
    server.join();
  }
}
