package dev.dayclose.internal.shared;

import dev.dayclose.core.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Values that one subtask computes for all of its submission in this JVM. They go when the last of them closes this. */
public final class SharedValues implements AutoCloseable {
    private static final Duration FOR_GOOD = Duration.ofDays(100 * 365);
    private static final Map<String, Pool> POOLS = new HashMap<>();

    private static final class Pool {
        final Map<Object, Slot> slots = new ConcurrentHashMap<>();
        int users;
    }

    private static final class Slot {
        final ReentrantLock lock = new ReentrantLock();
        volatile Instant expires = Instant.MAX;

        @Nullable
        Object value;
    }

    private final String run;
    private final Pool pool;
    private boolean closed;

    public SharedValues(String run) {
        this.run = run;
        synchronized (POOLS) {
            this.pool = POOLS.computeIfAbsent(run, first -> new Pool());
            pool.users++;
        }
    }

    /** The one value for this key. It must hold no connection, since its maker may close first. */
    public <V> V get(Object key, Supplier<V> make) {
        return recent(key, FOR_GOOD, make);
    }

    /** The same, made anew once it is that old. While one caller makes it, the others wait. A failure is not kept. */
    // Each key is used with one type.
    @SuppressWarnings("unchecked")
    public <V> V recent(Object key, Duration maxAge, Supplier<V> make) {
        Instant now = Clock.MONOTONIC.now();
        pool.slots.values().removeIf(slot -> slot.expires.isBefore(now));
        Slot slot = pool.slots.computeIfAbsent(key, first -> new Slot());
        return Locks.holding(slot.lock, () -> {
            if (slot.value == null) {
                slot.value = make.get();
                slot.expires = Clock.MONOTONIC.now().plus(maxAge);
            }
            return (V) slot.value;
        });
    }

    /** Runs an action, unless another subtask has run it within that time. */
    public void once(Object key, Duration within, Runnable action) {
        recent(key, within, () -> {
            action.run();
            return true;
        });
    }

    public void forget(Object key) {
        pool.slots.remove(key);
    }

    @Override
    public void close() {
        synchronized (POOLS) {
            if (!closed && --pool.users == 0) {
                POOLS.remove(run);
            }
            closed = true;
        }
    }
}
