package dev.dayclose.internal.progress;

import java.io.Serializable;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What stands in for Flink's watermarks.
 *
 * @param lateness how far to trail the greatest event time; null never to use event times
 * @param idleTimeout how long a silence lasts before the clock is followed; null never to follow it
 */
public record WatermarkPolicy(
        @Nullable Duration lateness, @Nullable Duration idleTimeout) implements Serializable {}
