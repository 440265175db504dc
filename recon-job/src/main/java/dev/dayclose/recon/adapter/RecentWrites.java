package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.catalog.TimeColumn;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.time.Days;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.server.Replicas;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Stream;

/** Finds the latest insert into each day of a detail table, from its parts and its part log. */
record RecentWrites(
        Replicas replicas, DetailTable detail, Function<Collection<String>, Map<String, LocalDate>> daysOfPartitions) {
    private static final BinaryOperator<Instant> LATER = BinaryOperator.maxBy(Comparator.naturalOrder());

    Map<LocalDate, Instant> since(Instant since) {
        // An inserted part has one block, and stays listed for some minutes after a merge has replaced it.
        Query listing = Query.of("""
                SELECT partition_id, name, active, toInt64(modification_time) * 1000 AS written, min_date, max_date,
                       toInt64(min_time) * 1000 AS min_millis, toInt64(max_time) * 1000 AS max_millis
                FROM system.parts
                WHERE %s AND min_block_number = max_block_number AND data_version = min_block_number AND level <= 1 AND rows > 0
                """.formatted(Replicas.is("table", detail.name())));
        // A part's time on another replica is that of the fetch, so the earliest is the insert's.
        Collection<Row> inserted = replicas.rowsOfAvailable(listing).stream()
                .collect(toMap(
                        row -> row.text("name"),
                        row -> row,
                        BinaryOperator.minBy(Comparator.comparing(RecentWrites::written))))
                .values()
                .stream()
                .filter(row -> written(row).isAfter(since))
                .toList();
        return detail.axis().isPartitionedByDay() ? byPartition(inserted, since) : byRows(inserted);
    }

    private Map<LocalDate, Instant> byPartition(Collection<Row> inserted, Instant since) {
        Query logged = Query.of("""
                SELECT partition_id, toInt64(max(event_time)) * 1000 AS written FROM $table
                WHERE %s
                  AND event_type = 'NewPart' AND error = 0 AND database = {database:String} AND table = {table:String}
                GROUP BY partition_id""".formatted(LogTime.since(since))).bind(detail.name());
        Map<String, Instant> writes = Stream.concat(inserted.stream(), replicas.gatherLog("part_log", logged).stream())
                .collect(toMap(row -> row.text("partition_id"), RecentWrites::written, LATER));
        return daysOfPartitions.apply(writes.keySet()).entrySet().stream()
                .collect(toMap(Map.Entry::getValue, entry -> writes.getOrDefault(entry.getKey(), since)));
    }

    /** A part shows its first and last time if the partition key reads the time column. Otherwise it shows its days only until it is merged. */
    private Map<LocalDate, Instant> byRows(Collection<Row> inserted) {
        Map<LocalDate, Instant> writes = new HashMap<>();
        Set<String> inKey = detail.table().columnsIn(detail.table().partitionKey());
        for (TimeColumn time : List.of(detail.axis().time(), detail.axis().indexed())) {
            for (Row part : inKey.contains(time.column().name()) ? inserted : List.<Row>of()) {
                Stream.of("min", "max")
                        .map(end -> time.encoding() == TimeColumn.Encoding.DATE
                                ? part.date(end + "_date")
                                : detail.days().dayOf(part.instant(end + "_millis")))
                        .filter(day -> day.isAfter(Days.FIRST))
                        .forEach(day -> writes.merge(day, written(part), LATER));
            }
        }
        Map<String, Instant> unmerged = inserted.stream()
                .filter(row -> row.flag("active"))
                .collect(toMap(row -> row.text("name"), RecentWrites::written));
        if (!unmerged.isEmpty()) {
            Query days = Query.of("SELECT DISTINCT _part AS dayclose_part, %s AS dayclose_day FROM %s WHERE _part IN %s"
                    .formatted(detail.axis().indexed().epochDay(), detail.name().sql(), Sql.array(unmerged.keySet())));
            replicas.rowsOfAvailable(days).stream()
                    .forEach(row -> writes.merge(
                            LocalDate.ofEpochDay(row.number("dayclose_day")),
                            Objects.requireNonNull(unmerged.get(row.text("dayclose_part"))),
                            LATER));
        }
        return writes;
    }

    /** The server's times are whole seconds, so the write may have come up to a second later. */
    private static Instant written(Row row) {
        return row.instant("written").plusSeconds(1);
    }
}
