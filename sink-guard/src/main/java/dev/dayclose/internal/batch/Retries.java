package dev.dayclose.internal.batch;

import dev.dayclose.core.time.Clock;
import dev.dayclose.core.time.RetryPolicy;
import java.time.Duration;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats a step of a pipeline that failed for a passing reason, for up to {@code timeout}. */
public record Retries(String pipeline, Duration timeout) {
    private static final Logger LOG = LoggerFactory.getLogger(Retries.class);

    public <T> T call(Supplier<T> step) {
        return RetryPolicy.within(timeout).call(Clock.MONOTONIC, step, failure -> {
            boolean passing = BatchSender.mayPass(failure);
            if (passing) {
                LOG.warn("Pipeline {} is waiting for ClickHouse: {}", pipeline, failure.getMessage());
            }
            return passing;
        });
    }

    public void run(Runnable step) {
        call(() -> {
            step.run();
            return step;
        });
    }
}
