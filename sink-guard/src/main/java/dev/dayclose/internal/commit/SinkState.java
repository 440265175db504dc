package dev.dayclose.internal.commit;

import dev.dayclose.core.check.Subject;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.ServerClock;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.commit.CommitLog;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.commit.IncidentStore;
import dev.dayclose.core.commit.LogRow;
import dev.dayclose.core.commit.SentDays;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import dev.dayclose.internal.batch.Retries;
import dev.dayclose.internal.delivery.Quorum;
import dev.dayclose.internal.delivery.Replicas;
import dev.dayclose.internal.shared.GroupCommit;
import dev.dayclose.internal.shared.SharedValues;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One pipeline's commit log and incidents in ClickHouse. */
public final class SinkState {
    /** How long to look for a replica that has caught up, where a lagging one's answer does little harm. */
    public static final Duration BRIEF_WAIT = Duration.ofSeconds(5);

    private static final Logger LOG = LoggerFactory.getLogger(SinkState.class);

    /** How long one subtask's question or record serves the others in its JVM. */
    private static final Duration SHARED_FOR = Duration.ofMinutes(1);

    private final Statements server;
    private final Subject subject;
    private final ServerClock clock;
    private final Retries retries;
    private final CommitLog log;
    private final SharedValues shared;
    private final Map<List<String>, CommitLog> logs = new HashMap<>();
    private final IncidentStore incidents;
    private final Consumer<Incident> listener;

    /** The listener hears of each incident, also if it cannot be stored. */
    public SinkState(
            Statements server,
            Subject subject,
            ServerClock clock,
            Retries retries,
            SharedValues shared,
            Consumer<Incident> listener) {
        this.shared = shared;
        StateStore store = new StateStore(server, subject.table(), subject.stateDatabase());
        this.server = server;
        this.subject = subject;
        this.clock = clock;
        this.retries = retries;
        this.log = new CommitLog(store, retries.pipeline());
        this.incidents = new IncidentStore(store);
        this.listener = listener;
    }

    /** Creates what is missing. Fails with a {@link ConfigurationException} if the user lacks a grant. */
    public void prepare() {
        try {
            retries.run(() -> {
                log.prepare(now());
                incidents.prepare();
            });
            retries.call(() -> log.position("", 0, Duration.ZERO));
        } catch (ClickHouseException e) {
            if (e.code() != ClickHouseException.ACCESS_DENIED) {
                throw e;
            }
            String database = Sql.display(subject.stateDatabase());
            throw new ConfigurationException("The exactly-once sink cannot record its commits. Its user needs SELECT,"
                    + " INSERT and CREATE TABLE on " + database + ".dayclose_commits and " + database
                    + ".dayclose_incidents, and SELECT on system.replicas. " + e.getMessage());
        }
    }

    /** Writes rows to a log, together with those of other subtasks, and waits briefly for a second replica to have them. */
    public void record(CommitLog target, Function<CommitLog, List<LogRow>> event) {
        GroupCommit<LogRow> group = shared.get(List.of("records", target.name()), GroupCommit::new);
        retries.run(() -> group.write(event.apply(target), rows -> write(target, rows)));
    }

    private void write(CommitLog target, List<LogRow> rows) {
        if (!shared.recent(List.of("needs quorum", target.name()), SHARED_FOR, () -> needsQuorum(target))) {
            target.write(rows, Map.of());
            return;
        }
        Quorum.Wait wait = shared.get(
                        List.of("quorum", target.name()),
                        () -> new Quorum(retries.timeout().dividedBy(12)))
                .begin();
        RetryPolicy.times(Integer.MAX_VALUE)
                .withoutPauses()
                .call(
                        Clock.MONOTONIC,
                        () -> {
                            target.write(rows, wait.settings(retries.timeout()));
                            return rows;
                        },
                        failure -> failure instanceof ClickHouseException e && wait.missed(e));
        wait.acknowledged();
    }

    /** A quorum in the user's profile applies by itself. */
    private boolean needsQuorum(CommitLog target) {
        Query replicated = Query.of("""
            SELECT count() > 0 AND toString(getSetting('insert_quorum')) IN ('0', '1') AS needed FROM system.tables
            WHERE database = {database:String} AND name = {table:String} AND engine LIKE 'Replicated%'""");
        return server.one(replicated.bind(target.name())).flag("needed")
                && target.copies().stream().anyMatch(copy -> new Replicas(copy, List.of(target.name())).areSeveral());
    }

    /** Reports a state that lasts, at most once an hour for the same days. */
    void reportLasting(Incident.Kind kind, List<LocalDate> days, String cause) {
        String id = now().truncatedTo(ChronoUnit.HOURS) + "/" + Integer.toHexString(days.hashCode());
        shared.once(List.of(kind, id), Duration.ofHours(1), () -> report(kind, id, days, cause));
    }

    /** Logs the incident and stores it. The caller must not go on if this fails, or the incident could be lost. */
    public void report(Incident.Kind kind, String id, List<LocalDate> days, String cause) {
        Incident incident = new Incident(retries.pipeline(), kind, id, now(), days, cause);
        LOG.error("{}", incident.sentence());
        listener.accept(incident);
        retries.run(() -> incidents.record(incident));
    }

    public CommitLog log() {
        return log;
    }

    public String database() {
        return subject.stateDatabase();
    }

    /** The log in which a submission recorded its commits. If its database was renamed or dropped, that is the present one. */
    CommitLog logOf(String run, String stateDatabase) {
        if (stateDatabase.equals(database())) {
            return log;
        }
        CommitLog named = logIn(stateDatabase);
        return logs.computeIfAbsent(
                List.of(run, stateDatabase),
                first -> retries.call(() -> !named.exists() || log.knows(run, BRIEF_WAIT)) ? log : named);
    }

    TableName detail() {
        return subject.table();
    }

    Duration retryHorizon() {
        return subject.retryHorizon();
    }

    CommitLog logIn(String stateDatabase) {
        return stateDatabase.equals(database())
                ? log
                : new CommitLog(new StateStore(server, subject.table(), stateDatabase), retries.pipeline());
    }

    /** Reports the batches as written again, or that there may be such batches if the log could not be read whole. */
    void reportRepeated(SentDays sent, Incident.Kind kind, String id, String cause) {
        if (sent.any()) {
            report(kind, id, sent.days(), cause);
        }
        if (!sent.complete()) {
            report(
                    Incident.Kind.UNVERIFIED_RESTORE,
                    id,
                    List.of(),
                    "The case " + kind.label()
                            + " could not be ruled out, because dayclose_commits was gone, or no replica of it caught up within the commit time-out.");
        }
    }

    public Retries retries() {
        return retries;
    }

    /** The server's clock. */
    public Instant now() {
        return Instant.ofEpochMilli(clock.millis());
    }
}
