package dev.dayclose.recon.store;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Labelled;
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
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiFunction;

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

    /** The cause of a drift, by a row that has its report and its day. */
    BiFunction<Row, Drift, Optional<Cause>> read() {
        String columns =
                "report, day, drift, toInt64(span_from) * 1000 AS from_ms, toInt64(span_to) * 1000 AS to_ms, kind, cause, version";
        Map<List<String>, Row> stored =
                StateTables.newest(rows.aboutReports(TABLE, columns, "").keySet(), "report", "day").stream()
                        .collect(toMap(
                                row -> List.of(row.text("report"), row.text("day"), row.text("drift")), row -> row));
        return (result, drift) -> Optional.ofNullable(
                        stored.get(List.of(result.text("report"), result.text("day"), digest(drift))))
                .map(row -> new Cause(
                        Labelled.of(Cause.Kind.class, row.text("kind")),
                        new Span(row.instant("from_ms"), row.instant("to_ms")),
                        new Reason.Quoted(row.text("cause"))));
    }

    void write(List<DayResult> results) {
        List<DayResult> drifted =
                results.stream().filter(result -> result.cause() != null).toList();
        rows.named().own().write(TABLE, drifted, result -> row(result, Objects.requireNonNull(result.cause())));
    }

    private ObjectNode row(DayResult result, Cause cause) {
        return Json.object()
                .put("report", result.report().toString())
                .put("day", result.day().toString())
                .put("at", clock.now().getEpochSecond())
                .put("drift", digest(result.drift()))
                .put("repaired", result.isRebuilt())
                .put("span_from", Math.max(0, cause.span().from().getEpochSecond()))
                .put("span_to", cause.span().to().getEpochSecond())
                .put("kind", cause.kind().label())
                .put("cause", cause.sentence())
                .put("version", clock.version());
    }

    private static String digest(Drift drift) {
        return Fingerprint.digest(drift.keys()
                + new TreeMap<>(drift.excess())
                        .values().stream().map(Drift::text).toList().toString()
                + new TreeSet<>(drift.byHour().keySet()));
    }
}
