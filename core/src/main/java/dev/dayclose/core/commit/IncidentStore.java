package dev.dayclose.core.commit;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Labelled;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.state.StateReader;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.state.StateTable;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Stores the incidents of a detail table's exactly-once pipelines, each for 35 days. */
public record IncidentStore(StateStore store) {
    private static final StateTable TABLE = new StateTable("dayclose_incidents", 1, """
            detail String,
            pipeline String,
            kind LowCardinality(String),
            id String,
            at DateTime64(3, 'UTC'),
            days Array(Date32),
            cause String,
            version UInt64""", """
            ORDER BY (detail, pipeline, kind, id)
            TTL toDateTime(at) + INTERVAL 35 DAY""");

    public static final List<StateTable> TABLES = List.of(TABLE);

    /** Newest first. Empty if no exactly-once sink has ever written the table. */
    public static List<Incident> read(StateReader reader) {
        Set<List<Object>> seen = new HashSet<>();
        return reader
                .read(
                        TABLE,
                        "pipeline, kind, id, toUnixTimestamp64Milli(at) AS at_ms, cause, arrayMap(day -> toString(day), days) AS day_names")
                .stream()
                .map(IncidentStore::incident)
                .sorted(Comparator.comparing(Incident::at).reversed())
                .filter(incident -> seen.add(List.of(incident.pipeline(), incident.kind(), incident.id())))
                .toList();
    }

    private static Incident incident(Row row) {
        return new Incident(
                row.text("pipeline"),
                Labelled.find(Incident.Kind.class, row.text("kind"))
                        .orElseThrow(() -> new ConfigurationException(TABLE.name() + " holds an incident of kind '"
                                + row.text("kind") + "', which this release does not know. Upgrade Dayclose.")),
                row.text("id"),
                row.instant("at_ms"),
                row.texts("day_names").stream().map(LocalDate::parse).toList(),
                row.text("cause"));
    }

    /** Creates the table if it is missing, and fails unless this user may write it. */
    public void prepare() {
        store.insert(TABLE, Query.of("(detail) SELECT {detail:String} WHERE 0"));
    }

    /** Recording the same incident again is harmless. */
    public void record(Incident incident) {
        // A bound parameter may be too long for a URL.
        String days = incident.days().stream()
                .map(day -> Long.toString(day.toEpochDay()))
                .collect(joining(",", "CAST([", "], 'Array(Int32)')"));
        store.insert(
                TABLE,
                Query.of("""
                        (detail, pipeline, kind, id, at, days, cause, version)
                        SELECT {detail:String}, {pipeline:String}, {kind:String}, {id:String},
                               fromUnixTimestamp64Milli({at:Int64}, 'UTC'),
                               arrayMap(day -> toDate32('1970-01-01') + day, %s), {cause:String}, {at:Int64}""".formatted(days))
                        .bind("pipeline", incident.pipeline())
                        .bind("kind", incident.kind().label())
                        .bind("id", incident.id())
                        .bind("at", incident.at().toEpochMilli())
                        .bind("cause", incident.cause()));
    }
}
