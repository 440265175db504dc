package dev.dayclose.internal.shared;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Tells the writers in this JVM that an insert has found a written column in a new type. A writer that does not hear of
 * it is only slower, since each of its batches is then converted.
 */
public final class ColumnChanges {
    private final AtomicLong count;
    private long seen;

    public ColumnChanges(SharedValues shared) {
        this.count = shared.get("column changes", AtomicLong::new);
    }

    public void announce() {
        count.incrementAndGet();
    }

    /** Whether there has been one since the last call. */
    public boolean poll() {
        long before = seen;
        seen = count.get();
        return seen != before;
    }
}
