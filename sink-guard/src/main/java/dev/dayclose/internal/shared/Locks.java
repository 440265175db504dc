package dev.dayclose.internal.shared;

import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;

/** Waiting for another subtask, which ends when Flink cancels this one. */
final class Locks {
    private Locks() {}

    static <V> V holding(Lock lock, Supplier<V> action) {
        try {
            lock.lockInterruptibly();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("Interrupted.");
        }
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }
}
