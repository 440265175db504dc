package dev.dayclose.recon.store;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.state.StateTable;
import dev.dayclose.engine.parts.Fingerprint;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.Span;
import dev.dayclose.recon.server.ServerTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/** The latest cause of each day of each report, kept for 400 days. */
record CauseStore(StoredRows rows, ServerTime clock) {
    static final StateTable TABLE =
            new StateTable("dayclose_causes", 1, """
            detail String,
            report String,
            day Date32,
            at DateTime('UTC'),
            drift String,
            repaired Bool,
            span_from DateTime('UTC'),
            span_to DateTime('UTC'),
            kind LowCardinality(String),
            cause String,
            version UInt64""", "ORDER BY (detail, report, day)\nTTL at + INTERVAL 400 DAY");

    /** The cause of each result, by its report, day and drift. */
    Function<DayResult, Optional<Cause>> read() {
        String columns =
                "report, day, drift, toInt64(span_from) * 1000 AS from_ms, toInt64(span_to) * 1000 AS to_ms, kind, cause, version";
        Map<List<String>, Row> stored =
                StateTables.newest(rows.aboutReports(TABLE, columns, ""), "report", "day").stream()
                        .collect(toMap(
                                row -> List.of(row.text("report"), row.text("day"), row.text("drift")), row -> row));
        return result -> Optional.ofNullable(stored.get(
                        List.of(result.report().toString(), result.day().toString(), digest(result.drift()))))
                .map(row -> new Cause(
                        Cause.Kind.labelled(row.text("kind")),
                        new Span(row.instant("from_ms"), row.instant("to_ms")),
                        new Reason.Quoted(row.text("cause"))));
    }

    void write(List<DayResult> results) {
        rows.named()
                .own()
                .write(
                        TABLE,
                        results.stream()
                                .flatMap(result -> Stream.ofNullable(result.cause())
                                        .map(cause -> Map.<String, Object>of(
                                                "report", result.report().toString(),
                                                "day", result.day().toString(),
                                                "at", clock.now().getEpochSecond(),
                                                "drift", digest(result.drift()),
                                                "repaired", result.isRebuilt(),
                                                "span_from",
                                                        Math.max(
                                                                0,
                                                                cause.span()
                                                                        .from()
                                                                        .getEpochSecond()),
                                                "span_to", cause.span().to().getEpochSecond(),
                                                "kind", cause.kind().label(),
                                                "cause", cause.sentence(),
                                                "version", clock.version())))
                                .toList());
    }

    private static String digest(Drift drift) {
        return Fingerprint.digest(drift.keys()
                + new TreeMap<>(drift.excess())
                        .values().stream().map(Drift::text).toList().toString()
                + new TreeSet<>(drift.byHour().keySet()));
    }
}
