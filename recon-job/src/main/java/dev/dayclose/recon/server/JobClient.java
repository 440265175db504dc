package dev.dayclose.recon.server;

import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.result.ScanStoppedException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The job's statements, each with the pinned settings and a query id that names the run. A statement that writes is
 * sent again only after the server has refused it for being on the wrong node.
 */
public final class JobClient implements Statements, AutoCloseable {
    /** Every query id of the job starts with this. */
    public static final String QUERY_ID_PREFIX = "dayclose-";

    /** Enough for a random balancer to hit one of five nodes in all but one case in a million. */
    public static final RetryPolicy UNTIL_ROUTED = RetryPolicy.times(64).withoutPauses();

    private static final Logger LOG = LoggerFactory.getLogger(JobClient.class);
    private static final RetryPolicy REPEATABLE = RetryPolicy.times(4);
    private static final Set<Integer> TOO_SLOW = Set.of(159, 160);
    private static final int KILLED = 394;
    private static final int LONGEST_BURST = 12;
    private static final Duration PROGRESS_EVERY = Duration.ofSeconds(10);
    private static final Duration GRACE = Duration.ofSeconds(20);

    private final Access access;
    private final ClickHouse quick;
    private final ClickHouse slow;
    private final Statements remembering = new RememberedAnswers(this);
    private volatile boolean replicated;

    public JobClient(Access access) {
        this.access = access;
        this.quick = new ClickHouse(
                access.endpoint(), access.limits().replicaTimeout().plus(GRACE));
        this.slow = new ClickHouse(
                access.endpoint(), access.limits().statementTimeout().plus(GRACE));
    }

    public Access access() {
        return access;
    }

    /** Lets statements move among the URL's addresses. Without replication, another address may hold other rows. */
    public void useEveryAddress() {
        replicated = true;
    }

    @Override
    public List<Row> query(Query query) {
        return repeatable(() -> unlessKilled(() -> quick.query(prepare(query))));
    }

    @Override
    public Statements remembering() {
        return remembering;
    }

    /** Sends a query once, for a caller that has another way to ask. Empty if it fails, unless somebody has killed it. */
    Optional<List<Row>> attempt(Query query) {
        try {
            return Optional.of(send(quick, prepare(query)));
        } catch (ClickHouseException e) {
            if (e.code() == KILLED) {
                throw e;
            }
            return Optional.empty();
        }
    }

    @Override
    public void execute(Query statement) {
        send(quick, prepare(statement));
    }

    /** Repeats a harmless action after a passing failure. After any failure, the next statement may reach another node. */
    public <T> T repeatable(Supplier<T> action) {
        return REPEATABLE.call(Clock.MONOTONIC, action, failure -> {
            reconnect();
            return ClickHouseException.mayPass(failure);
        });
    }

    /** Runs a short statement that contains the node's guard. */
    public List<Row> on(Node node, Query statement) {
        return route(quick, node, prepare(statement));
    }

    /**
     * For a harmless statement whose reply does not tell which node ran it: sends it until its effect shows. It goes out in ever longer
     * bursts on new connections, so a balancer that takes the nodes in turn reaches each, however many requests the check takes.
     */
    public boolean sendUntil(Query statement, BooleanSupplier done) {
        for (int burst = 1; burst <= LONGEST_BURST; burst++) {
            for (int sent = 0; sent < burst; sent++) {
                if (burst > 1) {
                    reconnect();
                }
                try {
                    execute(statement);
                } catch (ClickHouseException e) {
                    if (!reachedAnotherNode(e)) {
                        throw e;
                    }
                }
            }
            if (done.getAsBoolean()) {
                return true;
            }
        }
        return false;
    }

    /** A scratch table outside a Replicated database is unknown on the other nodes. */
    private static boolean reachedAnotherNode(RuntimeException failure) {
        return failure instanceof ClickHouseException e
                && (e.wasThrownWith(Node.ELSEWHERE) || e.code() == ClickHouseException.UNKNOWN_TABLE);
    }

    /** Runs a scan that contains the node's guard. It is killed if the thread is interrupted or the JVM ends. */
    public List<Row> scan(Node node, Query statement, String purpose) {
        return watched(node, statement, purpose, prepared -> route(slow, node, prepared));
    }

    /** Like {@link #scan}, for a result of any size. Another thread hands over the rows. */
    public void stream(Node node, Query statement, String purpose, Consumer<Row> each) {
        // The guard fails before the first row is sent, so trying another node repeats no row.
        watched(
                node,
                statement,
                purpose,
                prepared -> route(slow, node, () -> {
                    slow.stream(prepared, each);
                    return List.of();
                }));
    }

    private List<Row> watched(Node node, Query statement, String purpose, Function<Query, List<Row>> send) {
        Query prepared = prepare(statement.withDefaults(access.heavy()));
        String id = Objects.requireNonNull(prepared.settings().get("query_id"));
        FutureTask<List<Row>> answer = new FutureTask<>(() -> send.apply(prepared));
        Thread sender = new Thread(answer, id);
        Thread onExit = new Thread(() -> kill(node, id));
        sender.setDaemon(true);
        Runtime.getRuntime().addShutdownHook(onExit);
        Instant start = Clock.MONOTONIC.now();
        sender.start();
        try {
            while (true) {
                try {
                    return answer.get(PROGRESS_EVERY.toMillis(), TimeUnit.MILLISECONDS);
                } catch (TimeoutException e) {
                    logProgress(node, id, purpose);
                }
            }
        } catch (InterruptedException e) {
            sender.interrupt();
            kill(node, id);
            Thread.currentThread().interrupt();
            throw new CancellationException("Interrupted while " + purpose);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof ClickHouseException failure) {
                Duration ran = Duration.between(start, Clock.MONOTONIC.now());
                if (failure.code() == ClickHouseException.NO_ANSWER) {
                    kill(node, id);
                }
                throw stoppedOr(failure, ran, purpose);
            }
            throw e.getCause() instanceof RuntimeException failure ? failure : new IllegalStateException(e.getCause());
        } finally {
            try {
                Runtime.getRuntime().removeShutdownHook(onExit);
            } catch (IllegalStateException e) {
                LOG.debug("The JVM is ending, so the hook runs.");
            }
        }
    }

    private List<Row> route(ClickHouse connection, Node node, Query statement) {
        return route(connection, node, () -> send(connection, statement));
    }

    private List<Row> route(ClickHouse connection, Node node, Supplier<List<Row>> sending) {

        try {
            return UNTIL_ROUTED.call(Clock.MONOTONIC, sending, failure -> {
                boolean again =
                        reachedAnotherNode(failure) && !Thread.currentThread().isInterrupted();
                if (again) {
                    reconnect(connection);
                }
                return again;
            });
        } catch (ClickHouseException e) {
            if (e.wasThrownWith(Node.CHANGED)) {
                throw new AttemptAbortedException("parts changed on replica " + node.name());
            }
            throw reachedAnotherNode(e)
                    ? new AttemptAbortedException("replica " + node.name() + " or a table on it was out of reach")
                    : e;
        }
    }

    private static List<Row> send(ClickHouse connection, Query statement) {
        return unlessKilled(() -> connection.queryOnce(statement));
    }

    /** Whoever killed a statement of the job does not want it sent again. */
    private static List<Row> unlessKilled(Supplier<List<Row>> statement) {
        try {
            return statement.get();
        } catch (ClickHouseException e) {
            throw e.code() == KILLED ? e.asPermanent() : e;
        }
    }

    /** A scan that was too slow, or that somebody killed, would fare no better a second time. */
    private RuntimeException stoppedOr(ClickHouseException failure, Duration ran, String purpose) {
        Duration limit = access.limits().statementTimeout();
        if (TOO_SLOW.contains(failure.code())
                || (failure.code() == ClickHouseException.NO_ANSWER && ran.compareTo(limit) >= 0)) {
            return new ScanStoppedException("The scan for " + purpose
                    + " was stopped for taking too long; --statement-timeout is " + limit.toSeconds()
                    + "s. Raise it, or raise --max-threads. Until then, such a day goes last.");
        }
        return failure.code() == KILLED
                ? new ScanStoppedException(
                        "The scan for " + purpose + " was killed on the server. It is not sent again in this run.")
                : failure;
    }

    private void logProgress(Node node, String id, String purpose) {
        try {
            Query running =
                    Query.of("SELECT read_rows, total_rows_approx, toUInt64(elapsed) AS seconds FROM system.processes"
                            + " WHERE query_id = {id:String} AND " + node.guard());
            for (Row row : on(node, running.bind("id", id))) {
                LOG.info(
                        "Still {}: {} of about {} rows after {} s",
                        purpose,
                        row.text("read_rows"),
                        row.text("total_rows_approx"),
                        row.text("seconds"));
            }
        } catch (ClickHouseException | AttemptAbortedException e) {
            LOG.info("Still {}", purpose);
        }
    }

    private void kill(Node node, String id) {
        try (ClickHouse own = new ClickHouse(access.endpoint(), Duration.ofSeconds(5))) {
            route(
                    own,
                    node,
                    prepare(Query.of(
                            "KILL QUERY WHERE query_id = " + Sql.literal(id) + " AND " + node.guard() + " ASYNC")));
        } catch (RuntimeException e) {
            LOG.warn("Query {} could not be cancelled, and ends at its time-out: {}", id, e.getMessage());
        }
    }

    String newQueryId() {
        return QUERY_ID_PREFIX + access.run() + "-" + UUID.randomUUID();
    }

    private Query prepare(Query query) {
        return query.withDefaults(access.pinned()).withDefaults(Map.of("query_id", newQueryId()));
    }

    /** Lets the next short statement reach another node, by the URL's next address or a load balancer's choice. */
    public void reconnect() {
        reconnect(quick);
    }

    private void reconnect(ClickHouse connection) {
        if (replicated) {
            connection.moveToNextAddress();
        } else {
            connection.close();
        }
    }

    @Override
    public void close() {
        quick.close();
        slow.close();
    }
}
