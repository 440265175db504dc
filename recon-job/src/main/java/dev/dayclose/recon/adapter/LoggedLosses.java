package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Evidence;
import dev.dayclose.engine.port.ReplicaSet;
import dev.dayclose.engine.reason.DriftEvidence;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.server.SystemParts;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * Searches the server's logs for dropped parts, lightweight updates and merges by TTL, in the partitions that can hold some days.
 *
 * @param now the parts that hold the days' rows
 */
record LoggedLosses(
        EvidenceQueries server,
        ReplicaSet replicas,
        DetailTable detail,
        DetailDays days,
        PartitionTimes times,
        Instant since,
        List<Version.Blocks> now) {
    Optional<Evidence.Loss> find(BooleanSupplier isOldestDay) {
        boolean shared = days.partitions().isEmpty();
        if (shared && now.isEmpty()) {
            return Optional.empty();
        }
        List<Row> written = ofTheDays(logged("""
                SELECT %2$s AS id, max(partition) AS value, max(startsWith(part_name, 'patch-')) AS patched,
                       max(event_type != 'NewPart' AND rows = 0) AS emptied,
                       max(startsWith(toString(merge_reason), 'TTLD') AND rows < read_rows) AS by_ttl
                FROM $table WHERE %1$s AND event_type IN ('NewPart', 'MergeParts', 'MutatePart') GROUP BY id""", days.slice().scope()));
        if (written.stream().anyMatch(row -> row.flag("patched"))) {
            return Optional.of(new Evidence.Loss(DriftEvidence.FORGOTTEN_MUTATION.with(detail.name()), false));
        }
        // A TTL that is gone or was made longer may have taken rows that the present one would keep. It takes the
        // oldest day first.
        if (written.stream().anyMatch(row -> row.flag("by_ttl"))
                && !detail.table().hasConditionalTtl()
                && (!shared || detail.table().lacksTtl() || isOldestDay.getAsBoolean())) {
            return Optional.of(new Evidence.Loss(DriftEvidence.REMOVED_BY_TTL.with(detail.name()), false));
        }
        Set<String> partitions = written.stream().map(row -> row.text("id")).collect(toCollection(TreeSet::new));
        if (shared && !detail.table().lacksTtl()) {
            // A part of older days that the TTL has emptied goes just as a dropped one does.
            written.stream().filter(row -> row.flag("emptied")).forEach(row -> partitions.remove(row.text("id")));
        }
        return Optional.of(new Scope(detail.name(), List.copyOf(partitions)))
                .filter(any -> !partitions.isEmpty())
                .flatMap(this::dropped)
                .or(this::droppedByName);
    }

    /** A replicated table leaves no empty part in a dropped one's place, so once its neighbours have merged, only the statement shows. */
    private Optional<Evidence.Loss> droppedByName() {
        if (!detail.table().isReplicated()) {
            return Optional.empty();
        }
        Query drops = Query.of("""
                SELECT arrayJoin(extractAll(query, {pattern:String})) AS part FROM $table
                WHERE %s AND type = 'QueryFinish'
                  AND query_kind = 'Alter' AND has(tables, {detail:String}) AND has({partitions:Array(String)}, splitByChar('_', part)[1])
                LIMIT 1""".formatted(LogTime.since(since)))
                .bind("pattern", "(?i)(?:DROP|DETACH)\\s+PART\\s+'([^']+)'")
                .bind("detail", detail.name().toString())
                .bind("partitions", now.stream().map(Version.Blocks::partition).collect(toSet()));
        return server.logged("query_log", drops).stream()
                .findFirst()
                .map(row -> new Evidence.Loss(DriftEvidence.PART_DROPPED.with(row.text("part"), detail.name()), false));
    }

    /** A partition without any of the days' rows may have had some. */
    private List<Row> ofTheDays(List<Row> partitions) {
        Predicate<Row> holdsRows = row -> days.partitions().contains(row.text("id"))
                || now.stream().anyMatch(part -> part.partition().equals(row.text("id")));
        return partitions.stream()
                .filter(holdsRows.or(row -> times.occurIn(row.text("value") + " " + row.text("id"))))
                .toList();
    }

    /** A logged part whose blocks no active part covers was dropped, and so was one that an empty part stands for. */
    private Optional<Evidence.Loss> dropped(Scope scope) {
        String active = Sql.more(
                days.partitions().isEmpty() ? active(scope) : now,
                part -> "(%s, %s, %s)".formatted(Sql.literal(part.partition()), part.min(), part.max()));
        List<Row> found = logged("""
                SELECT part_name, %2$s AS id, rows, toInt64OrZero(splitByChar('_', part_name)[2]) AS first FROM $table
                WHERE %1$s AND event_type = 'NewPart' AND NOT startsWith(part_name, 'patch-')
                  AND (rows = 0 OR NOT arrayExists(x -> x.1 = partition_id AND x.2 <= first AND x.3 >= first, [('', 0, 0)""" + active + "])) ORDER BY partition_id DESC, event_time LIMIT 1", scope);
        // A part that was inserted after the listing is not covered either.
        return found.stream()
                .filter(row -> row.number("rows") == 0
                        || active(scope).stream()
                                .noneMatch(part -> part.covers(new Version.Blocks(
                                        row.text("id"), row.number("first"), row.number("first"), -1, since))))
                .max(Comparator.comparing(row -> row.text("id")))
                .map(row -> new Evidence.Loss(
                        DriftEvidence.PART_DROPPED.with(row.text("part_name"), detail.name()),
                        isBeforeAllOthers(row.text("id"))));
    }

    /** Where partitions are ranges of time, their ids rise with it. */
    private boolean isBeforeAllOthers(String partition) {
        return days.partitions().isEmpty()
                && detail.partitionElementsOfTime().size()
                        == detail.table().partitionKeyElements().size()
                && now.stream().allMatch(part -> part.partition().compareTo(partition) > 0);
    }

    private List<Version.Blocks> active(Scope scope) {
        return replicas.availableParts(List.of(scope)).anywhere(scope).stream()
                .map(Version.Blocks::of)
                .toList();
    }

    /** Queries part_log. In the statement, {@code %1$s} selects the scope's entries since the time, and {@code %2$s} is a part's partition. */
    private List<Row> logged(String statement, Scope scope) {
        String own = """
                %s AND error = 0 AND %s
                AND table_uuid IN (SELECT uuid FROM system.tables WHERE %s)""".formatted(LogTime.since(since), SystemParts.in(scope), Replicas.is("name", detail.name()));
        return server.logged("part_log", Query.of(statement.formatted(own, SystemParts.PARTITION)));
    }
}
