package dev.dayclose.internal.delivery;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.Pause;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Has inserts wait for a second replica, for a bounded time. Once that has run out, they go on without one, and only a
 * few of them try briefly whether it is back.
 */
public final class Quorum {
    /** Too few live replicas, and a quorum that was not reached in time. */
    private static final Set<Integer> MISSED = Set.of(285, 319);

    private static final Duration LONGEST_REQUEST = Duration.ofSeconds(10);

    private final Duration patience;
    private boolean suspended;
    private Instant nextTry = Instant.MIN;

    public Quorum(Duration patience) {
        this.patience = patience;
    }

    static Map<String, String> settings(Duration timeout) {
        return Map.of(
                "insert_quorum",
                "2",
                "insert_quorum_parallel",
                "1",
                "insert_quorum_timeout",
                Long.toString(Math.max(1, timeout.toMillis())));
    }

    static boolean isMissedIn(ClickHouseException failure) {
        return MISSED.contains(failure.code());
    }

    public synchronized boolean isSuspended() {
        return suspended;
    }

    /** For one insert into a table with several replicas, and its retries. */
    public synchronized Wait begin() {
        if (!suspended) {
            return new Wait(patience);
        }
        if (Clock.MONOTONIC.now().isBefore(nextTry)) {
            return new Wait(Duration.ZERO);
        }
        nextTry = Clock.MONOTONIC.now().plus(patience.dividedBy(2));
        return new Wait(patience.dividedBy(6));
    }

    private synchronized void setSuspended(boolean value) {
        suspended = value;
        nextTry = Clock.MONOTONIC.now().plus(patience.dividedBy(3));
    }

    /** Only the time spent waiting for a replica counts, and not an outage in between. */
    public final class Wait {
        private Duration left;
        private Instant sentAt = Instant.MIN;

        private Wait(Duration left) {
            this.left = left;
        }

        public boolean hasRunOut() {
            return left.toMillis() <= 0;
        }

        /** For the next request, whose answer must come within the given time. */
        public Map<String, String> settings(Duration timeout) {
            sentAt = Clock.MONOTONIC.now();
            return hasRunOut()
                    ? Map.of()
                    : Quorum.settings(Collections.min(List.of(left, timeout.dividedBy(2), LONGEST_REQUEST)));
        }

        /** Whether the request failed for want of a second replica, and is to be sent again. */
        public boolean missed(ClickHouseException failure) {
            if (hasRunOut() || !isMissedIn(failure)) {
                return false;
            }
            Pause.sleep(Collections.min(List.of(left, patience.dividedBy(30))));
            left = isSuspended() ? Duration.ZERO : left.minus(Duration.between(sentAt, Clock.MONOTONIC.now()));
            if (hasRunOut()) {
                setSuspended(true);
            }
            return true;
        }

        public void runOut() {
            left = Duration.ZERO;
        }

        public void acknowledged() {
            if (!hasRunOut()) {
                setSuspended(false);
            }
        }
    }
}
