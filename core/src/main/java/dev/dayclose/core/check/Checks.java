package dev.dayclose.core.check;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.TimeAxis;
import dev.dayclose.core.catalog.TimeOptions;
import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.TableName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The checks that the sink and the command line share. All findings are gathered before any is reported. A failure
 * that may pass, such as an outage, is thrown and never becomes a finding.
 */
public final class Checks {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final Statements server;
    private final Subject subject;
    private final boolean closesDays;

    public Checks(Statements server, Subject subject) {
        this(server, subject, true);
    }

    private Checks(Statements server, Subject subject, boolean closesDays) {
        this.server = server;
        this.subject = subject;
        this.closesDays = closesDays;
    }

    /** For a sink that has no event time, and publishes no write watermark. */
    public Checks withoutDays() {
        return new Checks(server, subject, false);
    }

    /** How a sink reaches the server. */
    public enum Connects {
        THROUGH_GUARD,
        ITSELF
    }

    /** Empty if all is well. Throws a {@link ConfigurationException} for an unknown table or waiver. */
    public static List<Finding> forCommandLine(
            Endpoint endpoint,
            TableName table,
            TimeOptions time,
            String stateDatabase,
            Duration retryHorizon,
            Set<String> waived) {
        Set<Code> codes = waived.stream().map(Code::waiver).collect(toSet());
        try (ClickHouse server = new ClickHouse(endpoint, TIMEOUT)) {
            return new Checks(server, new Subject(endpoint, table, time, stateDatabase, retryHorizon, codes))
                    .forCommandLine();
        }
    }

    public List<Finding> forCommandLine() {
        Catalog catalog = Catalog.read(server);
        Table detail = catalog.require(subject.table());
        List<Finding> findings = settings(
                detail, profile(detail), given -> InsertConnection.readBack(subject.endpoint(), given.settings()));
        findings.addAll(tables(catalog, detail));
        if (findings.stream().noneMatch(found -> found.check() == Code.SHARDS_HIDDEN)) {
            catalog.table(Distribution.localTable(detail)).ifPresent(local -> {
                findings.addAll(WriterAudit.run(server, subject, local, catalog.viewsOn(local.name())));
                findings.addAll(PipelineCheck.run(server, subject.about(local.name())));
            });
        }
        return ordered(detail, findings.stream());
    }

    /**
     * As for the command line, with the sink's statements, without the audit, and with the retry horizon as a warning.
     *
     * @param readBack reads the effective settings, after taking up those of the profile if the sink still can
     */
    public List<Finding> forSink(List<String> inserts, Connects connects, Function<Profile, List<Finding>> readBack) {
        Catalog catalog = Catalog.read(server);
        Table detail = catalog.require(subject.table());
        Profile profile = profile(detail);
        List<Finding> findings = settings(detail, profile, readBack);
        InsertCheck statements = new InsertCheck(subject.table(), profile.database());
        inserts.forEach(sql -> findings.addAll(statements.insert(sql)));
        if (connects == Connects.ITSELF) {
            findings.addAll(DriverOptions.checkJvm());
            findings.add(Finding.warning(
                    Code.OWN_CONNECTION,
                    "The sink opens its own connections. The guard has checked the settings that it handed over, but"
                            + " cannot see the inserts. Once it has written, audit them with: dayclose check"));
        }
        findings.addAll(tables(catalog, detail));
        return ordered(
                detail,
                findings.stream()
                        .map(found -> found.check() == Code.RETRY_HORIZON
                                ? Finding.warning(found.check(), found.detail())
                                : found));
    }

    private Profile profile(Table detail) {
        Set<Code> unsent = new HashSet<>(subject.waived());
        Arrays.stream(Code.values()).filter(code -> !applies(code, detail)).forEach(unsent::add);
        return Profile.read(server, subject.endpoint().user(), unsent);
    }

    private static boolean applies(Code code, Table detail) {
        return code != Code.FOREGROUND_INSERT || Distribution.isDistributed(detail);
    }

    private List<Finding> settings(Table detail, Profile profile, Function<Profile, List<Finding>> readBack) {
        List<Finding> findings = new ArrayList<>(DriverOptions.check(subject.endpoint()));
        findings.addAll(profile.findings());
        findings.removeIf(found -> !applies(found.check(), detail));
        Set<Code> explained = findings.stream().map(Finding::check).collect(toSet());
        try {
            readBack.apply(profile).stream()
                    .filter(found -> !explained.contains(found.check()))
                    .forEach(findings::add);
        } catch (ClickHouseException | ConfigurationException e) {
            // The driver or the server may refuse the very option that has been reported.
            boolean passing = e instanceof ClickHouseException failure && failure.isTransient();
            if (passing || subject.waived().containsAll(explained)) {
                throw e;
            }
        }
        return findings;
    }

    private List<Finding> tables(Catalog catalog, Table detail) {
        if (Distribution.isDistributed(detail)) {
            return new ShardCheck(server, catalog, detail, subject.endpoint().user()).run(this::windows, rows -> {
                List<Finding> findings = new ArrayList<>(StateCheck.acrossShards(server, subject, rows));
                findings.addAll(days(catalog.require(rows.local())));
                return findings;
            });
        }
        return TableCheck.engine(detail)
                .map(List::of)
                .orElseGet(() -> Stream.concat(windows(server, catalog, detail).stream(), days(detail).stream())
                        .toList());
    }

    /** Whether a retry counts once in the table and its reports. */
    private List<Finding> windows(Statements node, Catalog catalog, Table detail) {
        String user = subject.endpoint().user();
        TableCheck tables = new TableCheck(node, catalog, user);
        List<Finding> findings = new ArrayList<>(tables.run(detail));
        findings.addAll(HorizonCheck.run(node, user, tables.windows(), subject.retryHorizon()));
        return findings;
    }

    /** Whether its days can be told apart and closed. */
    private List<Finding> days(Table detail) {
        if (!closesDays) {
            return List.of();
        }
        List<Finding> findings = new ArrayList<>();
        try {
            TimeAxis.discover(server, detail, subject.time());
        } catch (ConfigurationException e) {
            findings.add(Finding.violation(Code.PARTITION_KEY, String.valueOf(e.getMessage())));
        }
        findings.addAll(StateCheck.run(server, subject.about(detail.name())));
        return findings;
    }

    private List<Finding> ordered(Table detail, Stream<Finding> findings) {
        return findings.filter(found -> applies(found.check(), detail))
                .map(found -> found.unless(subject.waived()))
                .distinct()
                .sorted(Comparator.comparing(Finding::severity).thenComparing(Finding::check))
                .toList();
    }
}
