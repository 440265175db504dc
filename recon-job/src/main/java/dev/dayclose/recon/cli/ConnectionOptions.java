package dev.dayclose.recon.cli;

import dev.dayclose.core.catalog.TimeOptions;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.recon.adapter.TableOptions;
import dev.dayclose.recon.server.Limits;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that every command shares: where ClickHouse is, who connects, and which tables are meant. */
final class ConnectionOptions {
    @Option(
            names = "--url",
            paramLabel = "URL",
            description = "host:8123, or the http(s)://, jdbc:clickhouse: or jdbc:ch: form. Default: $CLICKHOUSE_URL.")
    private @Nullable String url;

    @Option(names = "--user", paramLabel = "NAME", description = "Default: $CLICKHOUSE_USER, else 'default'.")
    private @Nullable String user;

    @Option(
            names = "--password-file",
            paramLabel = "FILE",
            description =
                    "Holds the password. Default: $CLICKHOUSE_PASSWORD_FILE, else the password is $CLICKHOUSE_PASSWORD.")
    private @Nullable Path passwordFile;

    @Option(
            names = "--ca-file",
            paramLabel = "FILE",
            description = "PEM certificate of the CA to trust for https. Default: $CLICKHOUSE_CA_FILE.")
    private @Nullable Path caFile;

    @Option(names = "--table", paramLabel = "DB.TABLE", description = "The detail table. Repeat it for several.")
    private List<TableName> tables = new ArrayList<>();

    @Option(
            names = "--database",
            paramLabel = "DB",
            description = "Every table of this database that feeds a view and is no report. Repeatable.")
    private List<String> databases = new ArrayList<>();

    /** {@link Arguments} reads it, before the other options are parsed. */
    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "A YAML file of options, also for each table. The command line beats it.")
    @Nullable
    Path config;

    @Option(
            names = "--time-column",
            paramLabel = "NAME",
            description = "The column that decides a row's day. Default: found in the table's keys.")
    private @Nullable String timeColumn;

    @Option(
            names = "--time-zone",
            paramLabel = "ZONE",
            description = "The zone in which days are cut. Default: the one that the table shows, else the server's.")
    private @Nullable ZoneId timeZone;

    @Option(
            names = "--row-id",
            paramLabel = "A,B",
            description =
                    "Rows of one day that agree in these columns, or with '*' in all, are copies and count once. With none, identical rows all count.")
    private @Nullable String rowId;

    @Option(
            names = "--state-database",
            paramLabel = "DB",
            description = "Where the dayclose_* tables are. Default: the detail table's database.")
    private @Nullable String stateDatabase;

    @Option(
            names = "--cluster",
            paramLabel = "NAME",
            description = "The cluster that lists the table's replicas. Default: found in system.clusters.")
    private @Nullable String cluster;

    @Option(
            names = "--replica-timeout",
            paramLabel = "TIME",
            defaultValue = "2m",
            description =
                    "The longest wait for replicas to agree, or for a write in flight. Default: ${DEFAULT-VALUE}.")
    private Duration replicaTimeout;

    Endpoint endpoint(Map<String, String> environment) {
        String address = orVariable(url, environment, "CLICKHOUSE_URL")
                .orElseThrow(() -> new ConfigurationException(
                        "No URL is given. Pass --url http://host:8123, or set CLICKHOUSE_URL."));
        String password = orVariable(passwordFile, environment, "CLICKHOUSE_PASSWORD_FILE")
                .map(file -> Values.file("The password file", Path.of(file)).replaceFirst("[\r\n]+\\z", ""))
                .orElse(environment.getOrDefault("CLICKHOUSE_PASSWORD", ""));
        if (password.lines().count() > 1) {
            throw new ConfigurationException(
                    "The password has more than one line. Keep the password alone in its file or variable.");
        }
        Map<String, String> properties = new HashMap<>();
        orVariable(caFile, environment, "CLICKHOUSE_CA_FILE").ifPresent(file -> {
            if (!Values.file("The CA file", Path.of(file)).contains("-----BEGIN CERTIFICATE-----")) {
                throw new ConfigurationException("The CA file " + file + " holds no certificate. Give it in PEM form.");
            }
            properties.put("sslrootcert", Path.of(file).toAbsolutePath().toString());
        });
        Endpoint endpoint = new Endpoint(
                Values.url(address),
                orVariable(user, environment, "CLICKHOUSE_USER").orElse("default"),
                password,
                properties);
        if (url != null && endpoint.parameters().containsKey("password")) {
            throw passwordOnCommandLine();
        }
        return endpoint;
    }

    static ConfigurationException passwordOnCommandLine() {
        return new ConfigurationException(
                "A password on the command line is visible to others. Set CLICKHOUSE_PASSWORD, or pass --password-file.");
    }

    private static Optional<String> orVariable(
            @Nullable Object option, Map<String, String> environment, String variable) {
        return Optional.ofNullable(option)
                .map(Object::toString)
                .or(() -> Optional.ofNullable(environment.get(variable)).filter(value -> !value.isBlank()));
    }

    Duration replicaTimeout() {
        return replicaTimeout;
    }

    List<TableName> tables() {
        return tables;
    }

    List<String> databases() {
        return databases.stream()
                .map(name -> name.strip().replaceFirst("^`(.*)`$", "$1"))
                .toList();
    }

    /** The limits of a command that has no options for them. */
    Limits limits() {
        Limits usual = Limits.DEFAULT;
        return new Limits(usual.maxThreads(), usual.maxMemory(), usual.statementTimeout(), replicaTimeout);
    }

    @Nullable
    String cluster() {
        return cluster;
    }

    TableOptions tableOptions() {
        return new TableOptions(
                new TimeOptions(timeColumn == null ? null : Values.column("--time-column", timeColumn), timeZone),
                rowId == null ? List.of() : Values.columns("--row-id", rowId),
                stateDatabase);
    }
}
