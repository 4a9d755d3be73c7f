import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;

/** Runs each argument as a streaming statement in a local cluster, and prints the rows of queries. */
public class FlinkSql {
  public static void main(String[] statements) throws Exception {
    Configuration settings = new Configuration();
    for (String key : new String[] {"rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host"}) {
      settings.setString(key, "127.0.0.1");
    }
    settings.setString("parallelism.default", "1");
    settings.setString("restart-strategy.type", "none");
    settings.setString("execution.checkpointing.interval", "500ms");
    TableEnvironment tables = TableEnvironment.create(settings);
    for (String statement : statements) {
      TableResult result = tables.executeSql(statement);
      if (statement.startsWith("SELECT")) {
        result.collect().forEachRemaining(row -> System.out.println("row " + row));
      } else {
        result.await();
      }
    }
    System.exit(0);
  }
}
