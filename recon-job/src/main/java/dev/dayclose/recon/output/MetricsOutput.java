package dev.dayclose.recon.output;

import dev.dayclose.core.watermark.Pipeline;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.DayState;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.TableResult;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A run as gauges in Prometheus's text format. A time that has never come is 0, so that an alert on its age fires. */
public final class MetricsOutput {

    private enum Gauge {
        LAST_RUN_TIMESTAMP_SECONDS("When the run that wrote this file ran."),
        LAST_SUCCESS_TIMESTAMP_SECONDS("When a run over all days last ended with exit code 0."),
        EXIT_CODE("The exit code that this table gave the run."),
        OLDEST_OPEN_DAY_END_TIMESTAMP_SECONDS("When the oldest open day ends or ended."),
        WRITE_WATERMARK_TIMESTAMP_SECONDS("The write watermark of a pipeline that can hold days open."),
        NEWEST_VERIFIED_DAY_END_TIMESTAMP_SECONDS("When the newest day ended on which the report equals its truth."),
        OUTCOMES("Days by outcome."),
        DRIFTED_KEYS("Report keys that differed from the truth, by the outcome of their day."),
        EXCESS("Report minus truth before any rebuild, by the outcome of the day."),
        REBUILT_TIMESTAMP_SECONDS("One series for each day that the run rebuilt.");

        private final String help;

        Gauge(String help) {
            this.help = help;
        }
    }

    private final Map<Gauge, Map<String, BigDecimal>> samples = new EnumMap<>(Gauge.class);

    private MetricsOutput() {}

    public static String run(List<TableResult> tables) {
        MetricsOutput metrics = new MetricsOutput();
        tables.forEach(metrics::table);
        return metrics.render();
    }

    private void table(TableResult table) {
        String labels = label("table", table.detail());
        time(Gauge.LAST_RUN_TIMESTAMP_SECONDS, labels, table.state().now());
        time(Gauge.LAST_SUCCESS_TIMESTAMP_SECONDS, labels, table.lastSuccess());
        add(Gauge.EXIT_CODE, labels, BigDecimal.valueOf(table.exitCode()));
        table.state().days().stream()
                .filter(day -> !day.closed())
                .map(DayState::end)
                .min(Comparator.naturalOrder())
                .ifPresent(end -> time(Gauge.OLDEST_OPEN_DAY_END_TIMESTAMP_SECONDS, labels, end));
        for (Pipeline pipeline : table.state().pipelines()) {
            if (pipeline.holdsDays()) {
                time(
                        Gauge.WRITE_WATERMARK_TIMESTAMP_SECONDS,
                        labels + "," + label("pipeline", pipeline.name()),
                        pipeline.watermark());
            }
        }
        for (List<DayResult> results : Words.byReport(table)) {
            report(table, labels + "," + label("report", results.get(0).report()), results);
        }
    }

    private void report(TableResult table, String labels, List<DayResult> results) {
        for (Outcome outcome : Outcome.values()) {
            add(Gauge.OUTCOMES, labels + "," + label("outcome", outcome.label()), BigDecimal.ZERO);
        }
        time(Gauge.NEWEST_VERIFIED_DAY_END_TIMESTAMP_SECONDS, labels, null);
        for (DayResult result : results) {
            String byOutcome = labels + "," + label("outcome", result.outcome().label());
            add(Gauge.OUTCOMES, byOutcome, BigDecimal.ONE);
            if (result.drift().keys() > 0) {
                add(
                        Gauge.DRIFTED_KEYS,
                        byOutcome,
                        BigDecimal.valueOf(result.drift().keys()));
                result.drift()
                        .excess()
                        .forEach((column, excess) ->
                                add(Gauge.EXCESS, byOutcome + "," + label("column", column), excess));
            }
            if (result.outcome().isVerified()) {
                time(
                        Gauge.NEWEST_VERIFIED_DAY_END_TIMESTAMP_SECONDS,
                        labels,
                        result.day().plusDays(1).atStartOfDay(table.zone()).toInstant());
            }
            if (result.outcome() == Outcome.REBUILT) {
                time(
                        Gauge.REBUILT_TIMESTAMP_SECONDS,
                        labels + "," + label("day", result.day()),
                        table.state().now());
            }
        }
    }

    private void add(Gauge gauge, String labels, BigDecimal value) {
        series(gauge).merge(labels, value, BigDecimal::add);
    }

    private void time(Gauge gauge, String labels, @Nullable Instant instant) {
        series(gauge)
                .merge(labels, BigDecimal.valueOf(instant == null ? 0 : instant.getEpochSecond()), BigDecimal::max);
    }

    private Map<String, BigDecimal> series(Gauge gauge) {
        return samples.computeIfAbsent(gauge, unused -> new LinkedHashMap<>());
    }

    private static String label(String name, Object value) {
        return name + "=\""
                + Words.harmless(value.toString()).replace("\\", "\\\\").replace("\"", "\\\"") + "\"";
    }

    private String render() {
        StringBuilder out = new StringBuilder();
        samples.forEach((gauge, series) -> {
            String name = "dayclose_" + gauge.name().toLowerCase(Locale.ROOT);
            out.append("# HELP " + name + " " + gauge.help + "\n# TYPE " + name + " gauge\n");
            series.forEach((labels, value) -> out.append(name + "{" + labels + "} " + Drift.text(value) + "\n"));
        });
        return out.toString();
    }
}
