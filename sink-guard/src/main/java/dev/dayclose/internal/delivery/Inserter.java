package dev.dayclose.internal.delivery;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Volatility;
import dev.dayclose.core.check.DeduplicationWindows;
import dev.dayclose.core.check.HostCheck;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.client.ServerClock;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.commit.Attempt;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.BatchSender;
import dev.dayclose.internal.batch.Retries;
import dev.dayclose.internal.shared.ColumnChanges;
import dev.dayclose.internal.shared.SharedValues;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Inserts one subtask's batches, in order. It is for one thread. */
public final class Inserter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Inserter.class);

    /** A description that is out of date can cause a needless incident, but hides none. */
    private static final Duration DESTINATION_AGE = Duration.ofMinutes(1);

    /** Routing that is out of date makes a retry count twice, so it is read more often. */
    private static final Duration ROUTING_AGE = Duration.ofSeconds(1);

    private final Target target;
    private final Statements server;
    private final BatchSender sender;
    private final Retries retries;
    private final SharedValues shared;
    private final ServerClock clock;
    private final AtomicLong rejectedRows = new AtomicLong();

    /**
     * What the sink writes.
     *
     * @param settings the guard's, which go with every insert
     */
    public record Target(
            Endpoint endpoint, TableName table, @Nullable TableName deadLetterTable, Map<String, String> settings) {}

    /** Fails with a {@link ConfigurationException} if the user's profile forbids a setting that the inserts need. */
    public static Inserter open(
            Target target, Statements server, Retries retries, SharedValues shared, ServerClock clock) {
        Inserter inserter = new Inserter(
                target, server, BatchSender.open(server, target.endpoint(), target.settings()), retries, shared, clock);
        if (inserter.needsQuorum(target.table())) {
            BatchSender.requireAllowed(
                    server,
                    target.endpoint(),
                    Quorum.settings(Duration.ofSeconds(1)),
                    "wait for a second replica, or rows could be lost with the first");
        }
        return inserter;
    }

    private Inserter(
            Target target,
            Statements server,
            BatchSender sender,
            Retries retries,
            SharedValues shared,
            ServerClock clock) {
        this.target = target;
        this.server = server;
        this.sender = sender;
        this.retries = retries;
        this.shared = shared;
        this.clock = clock;
    }

    /**
     * Returns when each row is in the table or in the dead-letter table.
     *
     * @param earlier the latest attempt that an earlier run of the task may have sent
     */
    public void insert(Batch batch, byte[] packed, String token, Optional<Attempt> earlier, Journal journal) {
        BatchRows rows = new BatchRows(this, batch, packed);
        Attempt attempt = earlier.orElseGet(() -> plan(batch, rows, 0, 0));
        for (boolean resumed = earlier.isPresent(); ; resumed = false) {
            journal.sending(attempt);
            Delivery delivery = new Delivery(this, batch, rows, attempt, token, journal);
            int next = (resumed ? delivery.resume() : delivery.run()) ? attempt.to() : attempt.from();
            if (next >= batch.rows()) {
                return;
            }
            attempt = plan(batch, rows, attempt.number() + 1, next);
        }
    }

    private Attempt plan(Batch batch, BatchRows rows, int number, int from) {
        return retries.call(() -> {
            Destination destination = destination(batch.table());
            String routing =
                    shared.recent(List.of("routing", batch.table()), ROUTING_AGE, () -> destination.routing(server));
            int to = rows.endWithin(from, size().bytes());
            return new Attempt(
                    number == 0 && to < batch.rows() ? 1 : number, from, to, now(), routing, destination.identity());
        });
    }

    /** A restored batch names its table, whose database may have been renamed since. */
    public Batch inPresentTable(Batch batch) {
        List<TableName> written = Stream.concat(Stream.of(target.table()), Stream.ofNullable(target.deadLetterTable()))
                .toList();
        if (written.contains(batch.table())
                || retries.call(() -> Catalog.read(server).table(batch.table())).isPresent()) {
            return batch;
        }
        return written.stream()
                .filter(table -> table.table().equals(batch.table().table()))
                .findFirst()
                .map(batch::into)
                .orElse(batch);
    }

    /** Why the server may not have recognised an attempt that was sent again just now; empty if it must have. */
    public Optional<String> whyNotRecognised(Batch batch, Attempt attempt) {
        return retries.call(() -> {
            if (!attempt.identity().isEmpty()
                    && !attempt.identity().equals(destinationNow(batch.table()).identity())) {
                return Optional.of(
                        "a view, a table or the server's version had changed since, or another shard answered");
            }
            return unstableKeys(batch).stream()
                    .findFirst()
                    .map(key -> "the partition key of " + key.table() + " depends on " + key.function()
                            + "(), and a token holds in one partition only")
                    .or(() -> HostCheck.run(target.endpoint(), batch.table())
                            .map(found -> "the URL lists hosts of different shards"))
                    .or(() -> whyForgotten(batch, attempt));
        });
    }

    public Optional<String> whyForgotten(Batch batch, Attempt attempt) {
        return new DeduplicationWindows(server, target.endpoint().user()).whyForgotten(batch.table(), attempt.since());
    }

    List<Cascade.UnstableKey> unstableKeys(Batch batch) {
        return shared.recent(List.of("keys", batch.table(), batch.columns()), DESTINATION_AGE, () -> {
            Catalog catalog = Catalog.read(server);
            return new Cascade(catalog, catalog.storedIn(batch.table()))
                    .unstableKeys(new Volatility(server), batch.columns());
        });
    }

    /** Whether rows go on without waiting for a second replica. */
    public boolean isOnOneReplica() {
        return quorum(target.table()).isSuspended();
    }

    /** How many rows it has sent to the dead-letter table. */
    public long rejectedRows() {
        return rejectedRows.get();
    }

    void columnsChanged() {
        new ColumnChanges(shared).announce();
    }

    void rejected(Batch letters) {
        if (rejectedRows.getAndAdd(letters.rows()) == 0) {
            LOG.warn(
                    "Pipeline {} sends rows that the server rejects to {}, and will not log further ones.",
                    retries.pipeline(),
                    letters.table());
        }
    }

    Destination destination(TableName table) {
        return shared.recent(List.of("destination", table), DESTINATION_AGE, () -> Destination.read(server, table));
    }

    Destination destinationNow(TableName table) {
        shared.forget(List.of("destination", table));
        shared.forget(List.of("routing", table));
        return destination(table);
    }

    /** A quorum that the user has asked for is never changed or given up. */
    boolean needsQuorum(TableName table) {
        return destination(table).hasSecondReplica() && !sender.hasOwnQuorum();
    }

    Quorum quorum(TableName table) {
        return shared.get(List.of("quorum", table), () -> new Quorum(replicaWait()));
    }

    Duration replicaWait() {
        return retries.timeout().dividedBy(4);
    }

    InsertSize size() {
        return shared.get("insert size", () -> new InsertSize(sender.limitSeconds(), sender.limitBytes()));
    }

    Statements server() {
        return server;
    }

    BatchSender sender() {
        return sender;
    }

    Retries retries() {
        return retries;
    }

    @Nullable
    TableName deadLetterTable() {
        return target.deadLetterTable();
    }

    Instant now() {
        return Instant.ofEpochMilli(clock.millis());
    }

    @Override
    public void close() {
        sender.close();
    }
}
