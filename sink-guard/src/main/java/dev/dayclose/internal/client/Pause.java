package dev.dayclose.internal.client;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ThreadLocalRandom;

/** Waiting that ends when the thread is interrupted. */
public final class Pause {
    private Pause() {}

    public static void sleep(Duration duration) {
        try {
            Thread.sleep(duration.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("Interrupted.");
        }
    }

    /** Sleeps about 50 ms after attempt 0, and twice as long after each further one, up to 5 s. */
    public static void backOff(int attempt) {
        long ceiling = Math.min(5000, 50L << Math.min(attempt, 10));
        sleep(Duration.ofMillis(ThreadLocalRandom.current().nextLong(ceiling / 2, ceiling + 1)));
    }
}
