package dev.dayclose.demo.soak;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.dayclose.core.time.Pause;
import dev.dayclose.demo.pipeline.Settlement;
import dev.dayclose.testkit.FaultProxy;
import dev.dayclose.testkit.FaultProxy.Action;
import dev.dayclose.testkit.FaultProxy.Statement;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Rows flow from Kafka through Flink into a plain MergeTree on three replicas, while faults strike one after another.
 * The seed fixes the faults and their order. Run a longer one with -Dsoak.rounds and -Dsoak.seed.
 */
class KafkaSoakTest {
    private static final long FIRST_ROW = Settlement.numberAt(Instant.parse("2024-03-01T23:00:00Z"));
    private static final int ROWS_AT_A_TIME = 200;

    /** Each round has each fault once, but a replica is lost only in the last. */
    private enum Fault {
        TASK_FAILS,
        TASK_FAILS_AFTER_AN_INSERT,
        PROCESS_KILLED_AND_RESCALED,
        REPLICA_CRASHES,
        REPLICA_LOST_FOR_GOOD,
        REQUEST_LOST,
        REPLY_LOST,
        REPLY_TIMES_OUT,
        SERVER_ERROR,
        COMMIT_RECORD_REPLY_LOST,
        OUTAGE
    }

    private final long seed = Long.getLong("soak.seed", 1);
    private final Random random = new Random(seed);
    private final TestServer server = TestServer.replicas();

    @TempDir
    Path directory;

    private TestDatabase shop;
    private Broker broker;
    private FaultProxy proxy;
    private Map<String, String> variables;
    private volatile Process job;
    private int parallelism = 2;
    private long rows;
    private long cents;

    @Test
    void everyRowCountsOnceOnEveryReplica() throws Exception {
        server.assumeCanCrash();
        try (TestDatabase database = server.createDatabase();
                Broker kafka = new Broker(directory);
                FaultProxy balancer = FaultProxy.start(server.urls()).routeByRequest(seed)) {
            database.execute(Workload.schema().replace("ReplacingMergeTree(create_time)", "MergeTree"));
            shop = database;
            broker = kafka;
            proxy = balancer;
            variables = Map.of(
                    "BROKERS", kafka.address,
                    "CLICKHOUSE_URL", balancer.url(),
                    "CLICKHOUSE_USER", server.user(),
                    "CLICKHOUSE_PASSWORD", server.password(),
                    "TABLE", database.name() + ".events");
            job = SoakJob.start(directory, variables, parallelism);
            List<Fault> faults = schedule(Integer.getInteger("soak.rounds", 1));
            try {
                for (Fault fault : faults) {
                    strike(fault);
                }
                produce();
                await().atMost(Duration.ofMinutes(5))
                        .pollInterval(Duration.ofMillis(500))
                        .untilAsserted(() -> assertThat(database.query("SELECT uniqExact(id) FROM {db}.events"))
                                .isEqualTo(Long.toString(rows)));
            } finally {
                kill();
            }
            assertEachRowOnce(database);
            summarise(faults);
        }
    }

    private List<Fault> schedule(int rounds) {
        List<Fault> faults = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            faults.addAll(List.of(Fault.values()));
        }
        faults.removeIf(Fault.REPLICA_LOST_FOR_GOOD::equals);
        Collections.shuffle(faults, random);
        // A crash after it would leave a single replica.
        faults.add(faults.lastIndexOf(Fault.REPLICA_CRASHES) + 1, Fault.REPLICA_LOST_FOR_GOOD);
        return faults;
    }

    /** Returns only when the fault has happened. */
    private void strike(Fault fault) throws Exception {
        switch (fault) {
            case TASK_FAILS -> {
                Path trigger = Files.createFile(directory.resolve(SoakJob.FAIL_A_TASK));
                produceUntil(() -> !Files.exists(trigger));
            }
            case TASK_FAILS_AFTER_AN_INSERT ->
                after(KafkaSoakTest::isRows, () -> Action.error(49, "Fatal, by the test"));
            case PROCESS_KILLED_AND_RESCALED -> {
                after(random.nextBoolean() ? KafkaSoakTest::isRows : KafkaSoakTest::isCommitRecord, () -> {
                    kill();
                    return Action.drop();
                });
                parallelism = (parallelism + random.nextInt(2)) % 3 + 1;
                job = SoakJob.start(directory, variables, parallelism);
            }
            case REPLICA_CRASHES -> crashAReplica(random.nextInt(3));
            case REPLICA_LOST_FOR_GOOD -> loseAReplica(random.nextInt(3));
            case REQUEST_LOST -> before(Action::drop);
            case REPLY_LOST -> after(KafkaSoakTest::isRows, Action::drop);
            case REPLY_TIMES_OUT ->
                after(KafkaSoakTest::isRows, () -> {
                    Pause.sleep(Duration.ofMillis(2200));
                    return Action.pass();
                });
            case SERVER_ERROR -> {
                int code = List.of(202, 241, 242, 252, 999).get(random.nextInt(5));
                before(() -> Action.error(code, "Refused by the test"));
            }
            case COMMIT_RECORD_REPLY_LOST -> after(KafkaSoakTest::isCommitRecord, Action::drop);
            case OUTAGE ->
                after(KafkaSoakTest::isRows, () -> {
                    proxy.refuseAll();
                    Pause.sleep(Duration.ofMillis(500));
                    proxy.acceptAll();
                    return Action.drop();
                });
        }
    }

    /** It dies between an insert and its reply, and stays down until another replica has taken rows. */
    private void crashAReplica(int node) throws Exception {
        after(statement -> isRows(statement) && statement.node() == node, () -> {
            server.crash(node);
            return Action.drop();
        });
        after(KafkaSoakTest::isRows, Action::pass);
        server.restart(node);
    }

    /** It takes a batch that no other can fetch, and dies with the only copy. It is still down when the rows are counted. */
    private void loseAReplica(int node) throws Exception {
        List<Integer> others =
                server.liveNodes().stream().filter(other -> other != node).toList();
        proxy.pinTo(node);
        // An insert that was under way before the fetches stopped may have its second copy already.
        Set<String> sentSince = ConcurrentHashMap.newKeySet();
        Once death = new Once(
                statement -> isRows(statement)
                        && sentSince.contains(statement.parameters().get("query_id")),
                () -> {
                    server.crash(node);
                    return Action.drop();
                });
        proxy.intercept(FaultProxy.Interceptor.of(
                statement -> {
                    if (isRows(statement)) {
                        if (sentSince.isEmpty()) {
                            others.forEach(other -> shop.query(other, "SYSTEM STOP FETCHES {db}.events"));
                        }
                        sentSince.add(statement.parameters().get("query_id"));
                    }
                    return Action.pass();
                },
                death::on));
        produceUntil(death.done::isDone);
        others.forEach(other -> shop.query(other, "SYSTEM START FETCHES {db}.events"));
        proxy.routeByRequest(seed);
    }

    private void before(Supplier<Action> action) throws Exception {
        Once once = new Once(KafkaSoakTest::isRows, action);
        proxy.intercept(new FaultProxy.Interceptor() {
            @Override
            public Action before(Statement statement) {
                return once.on(statement);
            }
        });
        produceUntil(once.done::isDone);
    }

    private void after(Predicate<Statement> which, Supplier<Action> action) throws Exception {
        Once once = new Once(which, action);
        proxy.intercept(new FaultProxy.Interceptor() {
            @Override
            public Action after(Statement statement) {
                return once.on(statement);
            }
        });
        produceUntil(once.done::isDone);
    }

    private record Once(
            Predicate<Statement> which, Supplier<Action> action, AtomicBoolean taken, CompletableFuture<Action> done) {
        Once(Predicate<Statement> which, Supplier<Action> action) {
            this(which, action, new AtomicBoolean(), new CompletableFuture<>());
        }

        Action on(Statement statement) {
            if (!which.test(statement) || taken.getAndSet(true)) {
                return Action.pass();
            }
            done.complete(action.get());
            return done.join();
        }
    }

    private void produceUntil(Callable<Boolean> happened) {
        await().atMost(Duration.ofMinutes(5))
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(500))
                .until(() -> {
                    produce();
                    return happened.call();
                });
    }

    private void produce() throws Exception {
        List<Settlement> next = LongStream.range(rows, rows + ROWS_AT_A_TIME)
                .mapToObj(number -> Settlement.numbered(FIRST_ROW + number))
                .toList();
        broker.send(next.stream().map(Settlement::line).toList());
        rows += next.size();
        cents += next.stream().mapToLong(Settlement::cents).sum();
    }

    private void kill() {
        job.destroyForcibly().onExit().join();
    }

    private void assertEachRowOnce(TestDatabase database) {
        database.sync();
        String expected = rows + "\t" + cents;
        for (int node : server.liveNodes()) {
            assertThat(database.query(
                            node, "SELECT uniqExact(id), count(), toInt64(sum(amount) * 100) FROM {db}.events"))
                    .as("the detail table on node %d, seed %d", node, seed)
                    .isEqualTo(rows + "\t" + expected);
            assertThat(database.query(node, "SELECT sum(rows), toInt64(sum(amount) * 100) FROM {db}.rpt"))
                    .as("the report on node %d, seed %d", node, seed)
                    .isEqualTo(expected);
        }
        // A request that timed out, and one that was in flight while a replica was down, are reported even if they
        // counted once.
        assertThat(database.query("SELECT cause FROM {db}.dayclose_incidents").lines())
                .anyMatch(cause -> cause.contains("a replica went or was down"))
                .allMatch(cause ->
                        cause.contains("a replica went or was down") || cause.contains("got no answer in time"));
    }

    private void summarise(List<Fault> faults) {
        Map<String, Long> sends = proxy.statements().stream()
                .filter(KafkaSoakTest::isRows)
                .collect(groupingBy(insert -> insert.parameters().get("query_id"), counting()));
        long repeated = sends.values().stream().filter(times -> times > 1).count();
        assertThat(repeated).as("batches that were sent more than once").isPositive();
        System.out.printf(
                "Seed %d: %d rows once each, in %d batches of which %d were sent more than once, through %d faults: %s%n",
                seed,
                rows,
                sends.size(),
                repeated,
                faults.size(),
                faults.stream().collect(groupingBy(fault -> fault, TreeMap::new, counting())));
    }

    private static boolean isRows(Statement statement) {
        return statement.sql().matches("(?s)INSERT INTO \\S*events.*");
    }

    private static boolean isCommitRecord(Statement statement) {
        return statement.sql().matches("(?s)INSERT INTO \\S*dayclose_commits.*");
    }
}
