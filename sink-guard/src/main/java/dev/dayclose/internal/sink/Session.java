package dev.dayclose.internal.sink;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.check.Checks;
import dev.dayclose.core.check.Code;
import dev.dayclose.core.check.Finding;
import dev.dayclose.core.check.HostCheck;
import dev.dayclose.core.check.InsertConnection;
import dev.dayclose.core.check.Profile;
import dev.dayclose.core.check.Subject;
import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.client.Failover;
import dev.dayclose.core.client.ServerClock;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.watermark.WatermarkStore;
import dev.dayclose.internal.progress.Publisher;
import dev.dayclose.internal.shared.SharedAnswers;
import dev.dayclose.internal.shared.SharedValues;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.api.connector.sink2.InitContext;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One subtask's own connection and threads, and the latest findings of its checks. */
public final class Session implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Session.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    /** How far apart the subtasks of one attempt may start and still share their questions. */
    private static final Duration STARTING = Duration.ofMinutes(1);

    private final GuardOptions options;
    private final SinkConnection connection;
    private final SinkShape shape;
    private final ClickHouse client;
    private final Statements server;
    private final SharedValues shared;
    private final SharedAnswers starting;
    private final ServerClock clock = new ServerClock();
    private final ExecutorService publishing =
            Executors.newSingleThreadExecutor(new ExecutorThreadFactory("dayclose-publish"));
    private final ScheduledExecutorService checking =
            Executors.newSingleThreadScheduledExecutor(new ExecutorThreadFactory("dayclose-check"));
    private final AtomicLong checkFailures = new AtomicLong();
    private volatile List<Finding> findings = List.of();
    private volatile @Nullable String fatal;
    private volatile @Nullable Subject stored;

    Session(GuardOptions options, SinkConnection connection, SinkShape shape, InitContext context) {
        this(
                options,
                connection,
                shape,
                context.getJobInfo().getJobId().toString(),
                context.getTaskInfo().getAttemptNumber());
    }

    Session(GuardOptions options, SinkConnection connection, SinkShape shape, String jobId, int attempt) {
        this.options = options;
        this.connection = connection;
        this.shape = shape;
        this.client = new ClickHouse(options.subject().endpoint(), TIMEOUT);
        this.server = new Failover(client);
        this.shared = new SharedValues(options.run(jobId));
        this.starting = new SharedAnswers(server, shared, "attempt " + attempt, STARTING);
    }

    /** For an operator that writes its own inserts. */
    public static Session forOwnInserts(GuardOptions options, InitContext context) {
        return new Session(options, new SinkConnection(options.subject()), SinkShape.OWN_INSERTS, context);
    }

    /** What every insert must carry. It is complete once the checks have run. */
    public Map<String, String> insertSettings() {
        return connection.settings();
    }

    /** Runs the checks, and throws a {@link ConfigurationException} with those that fail. */
    public void requireChecksToPass() {
        List<Finding> failing = checkAtStart().stream().filter(Finding::fails).toList();
        if (!failing.isEmpty()) {
            throw new ConfigurationException(Refusals.describe(options.subject(), failing));
        }
    }

    public Statements server() {
        return server;
    }

    /** The same, but until {@link #started} the subtasks in this JVM share its answers. It is not for waiting on a change. */
    public SharedAnswers startup() {
        return starting;
    }

    public void started() {
        starting.end();
    }

    public SharedValues shared() {
        return shared;
    }

    /** The endpoint in the form in which the server answers. */
    public Endpoint endpoint() {
        return starting.share(
                "endpoint", () -> ClickHouse.locate(options.subject().endpoint(), TIMEOUT));
    }

    /** The subject as stored state names it: by the local table, if the sink writes a Distributed one. */
    public Subject storedSubject() {
        Subject known = stored;
        if (known == null) {
            known = options.subject()
                    .about(Distribution.localTable(
                            Catalog.read(starting).require(options.subject().table())));
            stored = known;
        }
        return known;
    }

    public StateStore state() {
        return state(starting);
    }

    StateStore state(Statements through) {
        return new StateStore(through, storedSubject().table(), storedSubject().stateDatabase());
    }

    boolean hasTime() {
        return options.hasTime();
    }

    public ServerClock clock() {
        return clock;
    }

    ExecutorService publishing() {
        return publishing;
    }

    List<Finding> findings() {
        return findings;
    }

    long checkFailures() {
        return checkFailures.get();
    }

    /** Before the sink's writer exists, when its connection can still be set up. */
    List<Finding> checkAtStart() {
        return check(starting, profile -> {
            if (!shape.ownConnection()) {
                connection.adopt(profile, endpoint());
            }
            // Only the failures of Dayclose's own driver tell a refusal from an outage, so that one goes first.
            List<Finding> found = new ArrayList<>(checkConnection(starting));
            if (shape.usesProvider()) {
                found.addAll(connection.readBack());
            }
            return found;
        });
    }

    public void checkPeriodically(Publisher publisher) {
        long millis = options.checkInterval().toMillis();
        Future<?> unused =
                checking.scheduleWithFixedDelay(() -> checkAgain(publisher), millis, millis, TimeUnit.MILLISECONDS);
    }

    private void checkAgain(Publisher publisher) {
        SharedAnswers answers = new SharedAnswers(
                server, shared, "check", options.checkInterval().dividedBy(2));
        try {
            List<Finding> stopping = check(answers, profile -> checkConnection(answers)).stream()
                    .filter(found -> found.check().isAlwaysFatal())
                    .toList();
            if (!stopping.isEmpty()) {
                fatal = Refusals.describe(options.subject(), stopping);
            }
            if (options.hasTime() && findings.stream().noneMatch(found -> found.check() == Code.STATE_ACCESS)) {
                StateStore state = state(answers);
                publisher.noteSharedName(new WatermarkStore(state).read(state));
            }
        } catch (RuntimeException e) {
            if (!checking.isShutdown()) {
                checkFailures.incrementAndGet();
                LOG.warn("Pipeline {} could not repeat its checks: {}", options.pipeline(), e.getMessage());
            }
        }
    }

    /** The sink's connection belongs to the task's thread, so this uses another with the same URL and properties. */
    private List<Finding> checkConnection(SharedAnswers answers) {
        Subject subject = options.subject();
        Map<String, String> settings = connection.settings();
        return answers.share(
                List.of("connection", settings),
                () -> Stream.concat(
                                InsertConnection.readBack(subject.endpoint(), settings).stream(),
                                HostCheck.run(subject.endpoint(), subject.table()).stream())
                        .toList());
    }

    private List<Finding> check(Statements answers, Function<Profile, List<Finding>> readBack) {
        clock.set(answers.now());
        Checks checks = new Checks(answers, options.subject());
        List<Finding> found = (options.hasTime() ? checks : checks.withoutDays())
                .forSink(
                        shape.inserts(),
                        shape.ownConnection() ? Checks.Connects.ITSELF : Checks.Connects.THROUGH_GUARD,
                        readBack);
        for (Finding finding : found) {
            if (finding.fails() || !findings.contains(finding)) {
                LOG.warn("Pipeline {}: {}", options.pipeline(), finding);
            }
        }
        findings = found;
        return found;
    }

    public void throwIfFatal() throws IOException {
        String message = fatal;
        if (message != null) {
            throw new IOException(message);
        }
    }

    @Override
    public void close() {
        checking.shutdownNow();
        publishing.shutdownNow();
        try (client;
                shared) {
            connection.close();
        }
    }
}
