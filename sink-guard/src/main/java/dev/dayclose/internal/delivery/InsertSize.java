package dev.dayclose.internal.delivery;

import dev.dayclose.core.client.Upload;

/**
 * How many bytes of rows one insert may have. An insert that hits a limit of the server may have reached some tables
 * and not others, and can then not be cut without copies. So under such a limit inserts start small, and grow while
 * they use less than half of it.
 */
final class InsertSize {
    private static final double GREATEST_STEP = 8;
    private static final double FIRST_BYTES_PER_SECOND = 256;
    private static final double FIRST_SHARE_OF_MEMORY = 1.0 / 256;

    private final double limitSeconds;
    private final double limitBytes;
    private double ceiling = Double.POSITIVE_INFINITY;
    private double bytes;

    /** What an insert of any size needs. */
    private double leastMemory = Double.POSITIVE_INFINITY;

    /** A limit of 0 is none. */
    InsertSize(double limitSeconds, double limitBytes) {
        this.limitSeconds = limitSeconds > 0 ? limitSeconds : Double.POSITIVE_INFINITY;
        this.limitBytes = limitBytes > 0 ? limitBytes : Double.POSITIVE_INFINITY;
        this.bytes = Math.min(this.limitSeconds * FIRST_BYTES_PER_SECOND, this.limitBytes * FIRST_SHARE_OF_MEMORY);
    }

    synchronized long bytes() {
        return (long) Math.min(bytes, ceiling);
    }

    synchronized void stored(long size, Upload upload) {
        leastMemory = Math.min(leastMemory, (double) upload.memoryBytes());
        double byTime = limitSeconds / 2 / ((upload.took().toMillis() + 1) / 1000.0);
        double byMemory = (limitBytes - leastMemory) / 2 / (upload.memoryBytes() - leastMemory + 1);
        bytes = Math.max(bytes, size * Math.min(GREATEST_STEP, Math.min(byTime, byMemory)));
    }

    synchronized void tooLarge(long size) {
        ceiling = Math.min(ceiling, size / 2.0);
    }
}
