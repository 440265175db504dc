package dev.dayclose.internal.delivery;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ClickHouseException.Silence;
import dev.dayclose.core.client.Upload;
import dev.dayclose.core.commit.Attempt;
import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.Pause;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.BatchSender;
import dev.dayclose.internal.batch.Payload;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Sends one attempt until it is stored, or until its rows need another token. The same token makes a retry count once.
 * It is given up only where keeping it would lose rows or never end, and if the rows may be stored by then, that is
 * reported first.
 */
final class Delivery {
    private static final int TIME_LIMIT = 159;
    private static final int STILL_RUNNING = 216;

    /** The limits on the rows, bytes and speed of a query, and on the size of a set. */
    private static final Set<Integer> OTHER_LIMITS = Set.of(158, 160, 191, 307, 396);

    /** Load can make an insert hit a limit once, and cutting it may cost copies. */
    private static final int TRIES_AT_A_LIMIT = 3;

    /** Each doubles the time-out. */
    private static final int MOST_TIMEOUTS = 4;

    /** What follows a request. */
    private enum Step {
        STORED,
        /** The same token again, with a new commit time-out, since something has moved. */
        AGAIN,
        NEW_TOKEN
    }

    private final Inserter inserter;
    private final Batch batch;
    private final BatchRows rows;
    private final Attempt attempt;
    private final int to;
    private final String batchToken;
    private final String token;
    private final Journal journal;
    private final Instant start = Clock.MONOTONIC.now();
    private Quorum.@Nullable Wait quorum;
    private @Nullable ClickHouseException lastFailure;
    private Duration lastTook = Duration.ZERO;

    /** Whether a request before the present one may have stored rows. */
    private boolean mayBeStored;

    private boolean unanswered;
    /** Replicas that were down when the first request missed its quorum. A live one had taken that request, so they have no copy. */
    private Set<String> downAllAlong = Set.of();

    private boolean replicasChecked;
    private boolean nodesDisagreed;
    private int limitsHit;
    private int timeouts;

    /** The requests that were given up on, and that the server is not known to have received. */
    private int abandoned;

    private boolean justAbandoned;

    Delivery(Inserter inserter, Batch batch, BatchRows rows, Attempt attempt, String batchToken, Journal journal) {
        this.inserter = inserter;
        this.batch = batch;
        this.rows = rows;
        this.attempt = attempt;
        this.to = Math.min(attempt.to(), batch.rows());
        this.batchToken = batchToken;
        this.token = attempt.token(batchToken);
        this.journal = journal;
    }

    /** Like {@link #run}, for an attempt that an earlier run of the task may have sent. */
    boolean resume() {
        mayBeStored = true;
        unanswered = true;
        return run();
    }

    /** Returns true when the rows are stored, and false if they need another attempt. */
    boolean run() {
        Step step = Step.AGAIN;
        while (step == Step.AGAIN) {
            try {
                step = inserter.retries().call(this::send);
            } catch (ClickHouseException e) {
                // A server that was short of memory or time for the whole commit time-out may take half as much.
                if (!e.equals(lastFailure)
                        || (e.code() != ClickHouseException.MEMORY_LIMIT && e.code() != TIME_LIMIT)) {
                    throw e;
                }
                step = cut(e);
            }
        }
        if (abandoned > 0) {
            report(
                    Incident.Kind.BATCH_IN_DOUBT,
                    "got no answer in time, and was sent again. The first request may still reach the server after its token has been forgotten.");
        } else if (step == Step.STORED && mayBeStored) {
            journal.sentAgain(attempt);
            if (unanswered) {
                journal.mayArriveAgain(attempt);
            }
        }
        return step == Step.STORED;
    }

    private Step send() {
        if (mayBeStored && isRoutedDifferently()) {
            return Step.NEW_TOKEN;
        }
        byte[] bytes = rows.packed(attempt.from(), to).orElse(null);
        if (bytes == null) {
            return Step.STORED;
        }
        if (quorum == null && inserter.needsQuorum(batch.table())) {
            quorum = inserter.quorum(batch.table()).begin();
        }
        BatchSender sender = inserter.sender();
        Upload upload = sender.send(batch, bytes, token, quorum == null ? Map.of() : quorum.settings(sender.timeout()));
        lastFailure = upload.failure();
        lastTook = upload.took();
        return lastFailure == null ? acknowledged(upload) : failed(lastFailure, upload.reach());
    }

    private Step acknowledged(Upload upload) {
        if (!mayBeStored) {
            inserter.size().stored(rows.size(attempt.from(), to), upload);
        } else if (isRoutedDifferently()) {
            return Step.NEW_TOKEN;
        } else if (!replicasChecked && inserter.destination(batch.table()).hasSecondReplica()) {
            return checkReplicas();
        }
        if (quorum != null) {
            quorum.acknowledged();
            if (quorum.hasRunOut()) {
                journal.report(
                        Incident.Kind.SINGLE_REPLICA,
                        token,
                        "No second replica of " + batch.table() + " took rows within "
                                + inserter.replicaWait().toSeconds()
                                + " seconds, because the others are down or behind, so batches are committed with one.");
            }
        }
        return Step.STORED;
    }

    /**
     * The server acknowledges a retry as a duplicate even if the only copy is on a lost replica. A live replica that cannot
     * fetch a block of a quorum insert gives it up and forgets its token, so once it has nothing left to fetch, one more
     * request stores just what is missing. Any other block stays in its queue, and only a new token gets those rows in.
     */
    private Step checkReplicas() {
        List<Replicas> shards = shards();
        List<Replicas> behind = shards.stream()
                .filter(shard -> !shard.awaitFetches(inserter.replicaWait()))
                .toList();
        if (!downAllAlong.containsAll(down(behind))) {
            report(
                    Incident.Kind.REPLICA_LOST,
                    "may have had its only copy on a replica that is down, and is written again under a new token.");
            return Step.NEW_TOKEN;
        }
        if (unanswered && !down(shards).isEmpty()) {
            report(
                    Incident.Kind.REPLICA_LOST,
                    "got no answer while a replica went or was down, and is written again to each table that lacks it.");
        }
        if (quorum != null && !behind.isEmpty()) {
            // A replica that lacks the rows acknowledges the retry all the same.
            quorum.runOut();
        }
        replicasChecked = true;
        return Step.AGAIN;
    }

    private List<Replicas> shards() {
        return inserter.destination(batch.table()).replicas(inserter.server());
    }

    private static Set<String> down(List<Replicas> shards) {
        return shards.stream().flatMap(shard -> shard.down().stream()).collect(toSet());
    }

    /** A shard or partition that has the token drops every row that is sent there under it, also one that it never had. */
    private boolean isRoutedDifferently() {
        Destination destination = inserter.destination(batch.table());
        if (!destination.nodesAgree(inserter.server())) {
            nodesDisagreed = true;
            throw new ClickHouseException(
                    ClickHouseException.NO_ANSWER,
                    "The nodes have different definitions of " + batch.table()
                            + ", so a retry could lose rows. Give all the same one.");
        }
        Optional<String> change = nodesDisagreed
                        || (!attempt.routing().isEmpty()
                                && !attempt.routing().equals(destination.routing(inserter.server())))
                ? Optional.of("its shards or its sharding key have changed")
                : inserter.unstableKeys(batch).stream()
                        .filter(Cascade.UnstableKey::losesRows)
                        .findFirst()
                        .map(key -> "the partition key of " + key.table() + " depends on " + key.function() + "()");
        change.ifPresent(why -> {
            inserter.destinationNow(batch.table());
            report(
                    Incident.Kind.BATCH_IN_DOUBT,
                    "may have been stored in part, and is written again under a new token, because " + why + ".");
        });
        return change.isPresent();
    }

    private Step failed(ClickHouseException failure, Upload.Reach reach) {
        if (reach == Upload.Reach.TABLES) {
            boolean first = !mayBeStored;
            mayBeStored = true;
            replicasChecked = false;
            unanswered |= failure.code() == ClickHouseException.NO_ANSWER;
            if (first && Quorum.isMissedIn(failure)) {
                downAllAlong = down(shards());
            }
        }
        if (quorum != null && quorum.missed(failure)) {
            return Step.AGAIN;
        }
        if (failure.code() == STILL_RUNNING) {
            abandoned -= justAbandoned ? 1 : 0;
            justAbandoned = false;
            return awaitEarlierRequest();
        }
        if (reach == Upload.Reach.TABLES && (failure.is(Silence.TIMED_OUT) || failure.is(Silence.PROXY_TIMED_OUT))) {
            abandoned++;
            justAbandoned = true;
            if (failure.is(Silence.TIMED_OUT) && ++timeouts <= MOST_TIMEOUTS) {
                inserter.server().now();
                return Step.AGAIN;
            }
        }
        if (isAtALimit(failure) && (!mayBeStored || ++limitsHit >= TRIES_AT_A_LIMIT)) {
            return cut(failure);
        }
        // Some proxies refuse a large request by closing the connection.
        if (reach == Upload.Reach.BROKEN_OFF && !mayBeStored && ++limitsHit >= TRIES_AT_A_LIMIT) {
            inserter.server().now();
            return cut(failure);
        }
        if (isAtALimit(failure)) {
            return Step.AGAIN;
        }
        if (BatchSender.mayPass(failure)) {
            throw failure;
        }
        rows.adaptTo(failure, attempt.from(), to, this::insertDeadLetters);
        return Step.AGAIN;
    }

    /** The next request will take as long as the one that the server is still working on. */
    private Step awaitEarlierRequest() {
        Duration running = Duration.between(start, Clock.MONOTONIC.now());
        inserter.sender().waitAtLeast(running.multipliedBy(2));
        Pause.sleep(Collections.min(List.of(running.dividedBy(4), Duration.ofSeconds(5))));
        return Step.AGAIN;
    }

    private boolean isAtALimit(ClickHouseException failure) {
        return failure.is(Silence.TOO_LARGE)
                || failure.is(Silence.PROXY_TIMED_OUT)
                || OTHER_LIMITS.contains(failure.code())
                || (failure.code() == TIME_LIMIT && inserter.sender().limitSeconds() > 0)
                || (failure.code() == ClickHouseException.MEMORY_LIMIT
                        && inserter.sender().limitBytes() > 0
                        && isOfOneQuery(failure));
    }

    /** The server has one code for the memory limits of a query, of a user and of the whole server. */
    private static boolean isOfOneQuery(ClickHouseException failure) {
        return failure.getMessage().matches("(?s).*(Query memory limit|\\(for query\\)).*");
    }

    private Step cut(ClickHouseException failure) {
        if (to - attempt.from() == 1) {
            throw failure.asPermanent();
        }
        if (mayBeStored) {
            report(
                    Incident.Kind.BATCH_IN_DOUBT,
                    "may have been stored in part, and is written again in smaller inserts: " + failure.getMessage());
        }
        if (failure.is(Silence.PROXY_TIMED_OUT)) {
            inserter.size().tooSlow(rows.size(attempt.from(), to), lastTook);
        } else {
            inserter.size().tooLarge(rows.size(attempt.from(), to));
        }
        return Step.NEW_TOKEN;
    }

    /** Their token follows from the rows, so a task that finds them again after a restart stores them once. */
    private void insertDeadLetters(Batch letters, String name) {
        inserter.insert(
                letters,
                ((Payload.InMemory) letters.payload()).bytes(),
                batchToken + "-" + name,
                Optional.of(Attempt.whole(attempt.since())),
                journal.incidentsOnly());
        inserter.rejected(letters);
    }

    private void report(Incident.Kind kind, String what) {
        journal.report(kind, token, "A batch of " + (to - attempt.from()) + " rows for " + batch.table() + " " + what);
    }
}
