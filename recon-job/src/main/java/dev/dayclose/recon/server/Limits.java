package dev.dayclose.recon.server;

import java.io.Serializable;
import java.time.Duration;

/**
 * What the job may take from the server.
 *
 * @param maxMemory bytes for one statement
 * @param statementTimeout the longest that one scan may run
 * @param replicaTimeout the longest wait for replicas to agree, or for writes in flight to end
 */
public record Limits(int maxThreads, long maxMemory, Duration statementTimeout, Duration replicaTimeout)
        implements Serializable {

    public static final Limits DEFAULT = new Limits(2, 4L << 30, Duration.ofHours(1), Duration.ofMinutes(2));
}
