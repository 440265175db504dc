package dev.dayclose.internal.sink;

import dev.dayclose.core.check.Finding;
import dev.dayclose.core.check.Severity;
import dev.dayclose.core.watermark.Mistake;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.flink.metrics.MetricGroup;

/** The metrics of one subtask. Until it has published a write watermark, they count from its start. */
public final class GuardMetrics {
    private GuardMetrics() {}

    public static void register(MetricGroup group, Session session, Startup.Result started) {
        Supplier<Instant> now = () -> Instant.ofEpochMilli(session.clock().millis());
        Instant start = now.get();
        Supplier<Instant> watermark =
                () -> started.publisher().published().orElseGet(() -> session.hasTime() ? start : now.get());
        group.gauge(
                "watermarkLagSeconds",
                () -> Duration.between(watermark.get(), now.get()).toSeconds());
        group.gauge(
                "openDays",
                () -> 1
                        + ChronoUnit.DAYS.between(
                                LocalDate.ofInstant(watermark.get(), started.zone()),
                                LocalDate.ofInstant(now.get(), started.zone())));
        group.gauge("publishFailures", started.publisher()::failures);
        group.gauge(
                "checkViolations",
                () -> session.findings().stream().filter(Finding::fails).count());
        group.gauge(
                "checkWarnings",
                () -> session.findings().stream()
                        .filter(found -> found.severity() == Severity.WARNING)
                        .count());
        group.gauge("checkFailures", session::checkFailures);
        Map.of(
                        "eventTimeMismatch",
                        Mistake.Kind.EVENT_TIME_MISMATCH,
                        "futureWatermark",
                        Mistake.Kind.FUTURE_WATERMARK,
                        "sharedPipelineName",
                        Mistake.Kind.SHARED_PIPELINE_NAME)
                .forEach((name, mistake) ->
                        group.gauge(name, () -> started.publisher().has(mistake) ? 1 : 0));
    }
}
