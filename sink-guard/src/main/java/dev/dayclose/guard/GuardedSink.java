package dev.dayclose.guard;

/**
 * Wraps a Sink V2 that writes to ClickHouse. The wrapped sink starts only if its retries cannot be counted twice in the
 * table's reports, and it publishes write watermarks only for rows that ClickHouse has acknowledged.
 *
 * <p>The guard keeps no Flink state of its own, so savepoints pass between the bare sink and the guarded one.
 */
public final class GuardedSink {
    private GuardedSink() {}

    public static <T> GuardedSinkBuilder<T> builder() {
        return new GuardedSinkBuilder<>();
    }
}
