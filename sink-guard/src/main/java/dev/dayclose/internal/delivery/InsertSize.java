package dev.dayclose.internal.delivery;

import dev.dayclose.core.client.Upload;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * How many bytes of rows one insert may have. An insert that hits a limit of the server may have reached some tables
 * and not others, and can then not be cut without copies. So under such a limit inserts start small, and grow while
 * they use less than half of it.
 */
final class InsertSize {
    private static final double GREATEST_STEP = 8;
    private static final Duration SHORTEST_PROXY_TIMEOUT = Duration.ofSeconds(1);
    private static final double FIRST_BYTES_PER_SECOND = 256;
    private static final double FIRST_SHARE_OF_MEMORY = 1.0 / 256;

    private final double limitSeconds;
    private final double limitBytes;
    private double ceiling = Double.POSITIVE_INFINITY;
    private double bytes;

    /** The same for a proxy's time-out. A passing fault gives one too, so quick inserts raise this again. */
    private double proxyCeiling = Double.POSITIVE_INFINITY;

    private Duration proxyTimeout = Duration.ZERO;

    /** What an insert of any size needs. */
    private double leastMemory = Double.POSITIVE_INFINITY;

    /** A limit of 0 is none. */
    InsertSize(double limitSeconds, double limitBytes) {
        this.limitSeconds = limitSeconds > 0 ? limitSeconds : Double.POSITIVE_INFINITY;
        this.limitBytes = limitBytes > 0 ? limitBytes : Double.POSITIVE_INFINITY;
        this.bytes = Math.min(this.limitSeconds * FIRST_BYTES_PER_SECOND, this.limitBytes * FIRST_SHARE_OF_MEMORY);
    }

    synchronized long bytes() {
        return (long) Math.min(bytes, Math.min(ceiling, proxyCeiling));
    }

    synchronized void stored(long size, Upload upload) {
        leastMemory = Math.min(leastMemory, (double) upload.memoryBytes());
        double byTime = limitSeconds / 2 / ((upload.took().toMillis() + 1) / 1000.0);
        double byMemory = (limitBytes - leastMemory) / 2 / (upload.memoryBytes() - leastMemory + 1);
        bytes = Math.max(bytes, size * Math.min(GREATEST_STEP, Math.min(byTime, byMemory)));
        if (upload.took().multipliedBy(4).compareTo(proxyTimeout) < 0) {
            proxyCeiling = Math.max(proxyCeiling, 2.0 * (double) size + 1);
        }
    }

    synchronized void tooSlow(long size, Duration took) {
        proxyCeiling = Math.min(proxyCeiling, size / 2.0);
        proxyTimeout = Collections.max(List.of(took, SHORTEST_PROXY_TIMEOUT));
    }

    synchronized void tooLarge(long size) {
        ceiling = Math.min(ceiling, size / 2.0);
    }
}
