package dev.dayclose.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.lifecycle.Startables;
import org.testcontainers.utility.DockerImageName;

/** Stock ClickHouse servers under Testcontainers. */
final class Containers {
    private static final int HTTP_PORT = 8123;

    private Containers() {}

    /** Testcontainers takes seconds and logs errors to find no Docker, so it is asked only if there is a sign of one. */
    static boolean available() {
        String home = System.getProperty("user.home");
        boolean sign = Environment.get("DOCKER_HOST").isPresent()
                || Stream.of(
                                "/var/run/docker.sock",
                                Environment.get("XDG_RUNTIME_DIR").orElse("/run") + "/docker.sock",
                                home + "/.docker/run/docker.sock",
                                home + "/.docker/desktop/docker.sock",
                                home + "/.testcontainers.properties")
                        .anyMatch(path -> Files.exists(Path.of(path)));
        return sign && DockerClientFactory.instance().isDockerAvailable();
    }

    static Nodes single(ZoneId zone) {
        Server server = new Server("<clickhouse><timezone>" + zone.getId() + "</timezone></clickhouse>");
        server.start();
        return new Nodes(List.of(server.url()), server::stop);
    }

    static Nodes replicas() {
        Network network = Network.newNetwork();
        Server keeper = new Server(Environment.resource("keeper.xml"))
                .withNetwork(network)
                .withNetworkAliases("keeper");
        List<Server> servers = Stream.of("r0", "r1", "r2")
                .map(name -> new Server(Environment.resource("replica.xml").replace("@name@", name))
                        .withNetwork(network)
                        .withNetworkAliases(name)
                        .withCreateContainerCmdModifier(create -> create.withHostName(name))
                        .dependsOn(keeper))
                .toList();
        Startables.deepStart(servers).join();
        return new Nodes(servers.stream().map(Server::url).toList(), () -> {
            servers.forEach(Server::stop);
            keeper.stop();
            network.close();
        });
    }

    private static final class Server extends GenericContainer<Server> {
        Server(String configuration) {
            super(DockerImageName.parse(
                    Environment.get("DAYCLOSE_TEST_IMAGE").orElse("clickhouse/clickhouse-server:25.8")));
            withEnv("CLICKHOUSE_SKIP_USER_SETUP", "1");
            withCopyToContainer(Transferable.of(configuration), "/etc/clickhouse-server/config.d/test.xml");
            withCopyToContainer(
                    Transferable.of(Environment.resource("users.xml")), "/etc/clickhouse-server/users.d/test.xml");
            withExposedPorts(HTTP_PORT);
            waitingFor(Wait.forHttp("/ping").forPort(HTTP_PORT).withStartupTimeout(Duration.ofMinutes(3)));
        }

        String url() {
            return "http://" + getHost() + ":" + getMappedPort(HTTP_PORT);
        }
    }
}
