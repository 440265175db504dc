package dev.dayclose.recon.server;

import dev.dayclose.internal.client.Statements;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** The server's time, asked for once and then carried on by this JVM's monotonic timer. */
public final class ServerClock {
    private final Statements server;
    private @Nullable Instant origin;
    private long originNanos;
    private long lastVersion;

    public ServerClock(Statements server) {
        this.server = server;
    }

    public synchronized Instant now() {
        if (origin == null) {
            origin = server.now();
            originNanos = System.nanoTime();
        }
        return origin.plusNanos(System.nanoTime() - originNanos);
    }

    /** Epoch microseconds, higher at each call. */
    public synchronized long version() {
        lastVersion = Math.max(lastVersion + 1, ChronoUnit.MICROS.between(Instant.EPOCH, now()));
        return lastVersion;
    }
}
