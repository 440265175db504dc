package dev.dayclose.testkit;

import com.sun.jna.Native;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;

/** Starts the embedded engine in a child process, where its crash cannot take the caller with it. */
final class EmbeddedServer {
    private EmbeddedServer() {}

    static Nodes start(ZoneId zone) {
        try {
            Optional<EngineWheel> wheel = EngineWheel.chosen();
            boolean behindFront = wheel.filter(EngineWheel::needsFront).isPresent();
            Path home = Files.createTempDirectory(Environment.temporary(), "dayclose-clickhouse");
            int port = Scratch.freePort();
            Files.writeString(
                    home.resolve("users.xml"),
                    behindFront ? FrontUsers.forEngine() : Environment.resource("users.xml"));
            Files.writeString(
                    home.resolve("config.xml"),
                    Environment.resource("embedded.xml").replace("@port@", Integer.toString(port)));
            Path log = home.resolve("log");
            int enginePort = Scratch.freePort();
            ProcessBuilder child = new ProcessBuilder(
                            wheel.isPresent() ? wheel.get().command(home, enginePort) : childJvm(home))
                    .directory(home.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile());
            // The engine ignores <timezone> in its configuration.
            child.environment().put("TZ", zone.getId());
            Process process = child.start();
            Runnable stopFront = behindFront ? HttpFront.start(port, enginePort, home, zone) : () -> {};
            Nodes nodes = new Nodes(List.of("http://127.0.0.1:" + port), () -> {
                stopFront.run();
                process.destroyForcibly().onExit().join();
                Scratch.delete(home);
            });
            Runtime.getRuntime().addShutdownHook(new Thread(nodes.stop()));
            Waiting.until("the embedded ClickHouse to start", () -> !process.isAlive() || TestServer.answers(nodes));
            if (!process.isAlive()) {
                throw new IllegalStateException("The embedded ClickHouse did not start: "
                        + Files.readString(log).strip());
            }
            return nodes;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static List<String> childJvm(Path home) throws IOException {
        return List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx64m",
                "-Xss16m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                locationOf(EngineProcess.class) + File.pathSeparator + locationOf(Native.class),
                EngineProcess.class.getName(),
                EngineLibrary.locate().toString(),
                home.toString());
    }

    private static Path locationOf(Class<?> type) {
        return Path.of(URI.create(
                type.getProtectionDomain().getCodeSource().getLocation().toString()));
    }
}
