import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.FileReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Properties;

/** Runs the connectors that its arguments configure, and prints the topic and the value of each event, until killed. */
public class DebeziumEvents {
    public static void main(String[] files) throws Exception {
        PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        for (String file : files) {
            Properties settings = new Properties();
            settings.load(new FileReader(file));
            Runnable engine = DebeziumEngine.create(Json.class)
                .using(settings)
                .using((succeeded, message, error) -> {
                    System.err.println(message + ": " + error);
                    Runtime.getRuntime().halt(1);
                })
                .notifying(event -> out.println(event.destination() + " " + event.value()))
                .build();
            new Thread(engine).start();
        }
    }
}
