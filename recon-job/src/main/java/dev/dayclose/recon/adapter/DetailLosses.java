package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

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
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;

/** Looks for the mutations and the dropped parts that may have taken rows from some days of a detail table. */
record DetailLosses(EvidenceQueries server, ReplicaSet replicas, Target target) {

    Optional<Evidence.Loss> find(
            DetailDays days, Instant since, List<Version.Blocks> before, List<Version.Blocks> now) {
        DetailTable detail = target.model().detail(days.tableName());
        boolean mutated = now.stream().anyMatch(part -> part.mutation() >= 0);
        List<ListedMutations.Entry> mutations =
                ListedMutations.read(server, detail.name()).entries();
        MutationEffect effect =
                new MutationEffect(server, detail, target.source(detail.name()).readColumns());
        return (mutated ? marked(detail, days) : Optional.<Evidence.Loss>empty())
                .or(() -> mutations.stream()
                        .filter(each -> each.isSince(since) && before.stream().noneMatch(each::made))
                        .filter(each -> mutated || !each.command().contains(" IN PARTITION "))
                        .collect(toMap(ListedMutations.Entry::command, each -> each, (one, other) -> one, TreeMap::new))
                        .values()
                        .stream()
                        .flatMap(each -> effect.on(days, each).stream())
                        .min(Comparator.comparing(Evidence.Loss::oldestFirst)))
                .or(() -> now.stream()
                        .filter(part -> part.mutation() >= 0
                                && before.stream()
                                        .noneMatch(old -> old.partition().equals(part.partition())
                                                && old.mutation() >= part.mutation()))
                        .filter(part -> mutations.stream().noneMatch(each -> each.made(part)))
                        .findFirst()
                        .map(part -> new Evidence.Loss(DriftEvidence.FORGOTTEN_MUTATION.with(detail.name()), false)))
                .or(() -> dropped(detail, days, since, now));
    }

    private Optional<Evidence.Loss> marked(DetailTable detail, DetailDays days) {
        String time = detail.axis().time().column().sql();
        return server
                .onAnyReplica(Query.of(
                                "SELECT countIf(NOT _row_exists) AS gone, ifNull(maxIf(%1$s, NOT _row_exists) <= minIf(%1$s, _row_exists), 0) AS first FROM %2$s WHERE %3$s"
                                        .formatted(time, detail.name().sql(), detail.in(days)))
                        .setting("apply_deleted_mask", "0"))
                .stream()
                .filter(row -> row.number("gone") > 0)
                .findFirst()
                .map(row -> new Evidence.Loss(
                        DriftEvidence.MARKED_DELETED.with(row.number("gone"), detail.name()), row.flag("first")));
    }

    /**
     * A logged part whose blocks no active part covers was dropped, and so was one that an empty part stands for. Where days share
     * partitions and a TTL drops the parts of other days, that shows nothing.
     */
    private Optional<Evidence.Loss> dropped(
            DetailTable detail, DetailDays days, Instant since, List<Version.Blocks> now) {
        boolean shared = days.partitions().isEmpty();
        Scope scope = new Scope(
                detail.name(),
                shared ? now.stream().map(Version.Blocks::partition).distinct().toList() : days.partitions());
        if (shared && (now.isEmpty() || !detail.table().lacksTtl())) {
            return Optional.empty();
        }
        Function<List<Version.Blocks>, String> uncovered = parts -> parts.stream()
                .map(part -> ", (%s, %s, %s)".formatted(Sql.literal(part.partition()), part.min(), part.max()))
                .collect(joining(
                        "",
                        "NOT arrayExists(x -> x.1 = partition_id AND x.2 <= first AND x.3 >= first, [('', 0, 0)",
                        "])"));
        Supplier<List<Version.Blocks>> active = () -> replicas.availableParts(List.of(scope)).anywhere(scope).stream()
                .map(Version.Blocks::of)
                .toList();
        List<Row> found = server.logged(
                "part_log",
                Query.of("""
                SELECT part_name, partition_id, rows, toInt64OrZero(splitByChar('_', part_name)[2]) AS first FROM $table
                WHERE event_date >= toDate(toDateTime({since:UInt32})) AND event_time >= {since:UInt32} AND %s AND NOT startsWith(part_name, 'patch-')
                    AND table_uuid IN (SELECT uuid FROM system.tables WHERE %s) AND event_type = 'NewPart' AND error = 0 AND (rows = 0 OR %s)
                ORDER BY event_time LIMIT 1""".formatted(
                                        SystemParts.in(scope),
                                        Replicas.is("name", detail.name()),
                                        uncovered.apply(shared ? active.get() : now)))
                        .bind("since", Math.max(0, since.getEpochSecond())));
        // A part that was inserted after the listing is not covered either.
        return found.stream()
                .filter(row -> row.number("rows") == 0
                        || active.get().stream()
                                .noneMatch(part -> part.covers(new Version.Blocks(
                                        row.text("partition_id"),
                                        row.number("first"),
                                        row.number("first"),
                                        -1,
                                        since))))
                .findFirst()
                .map(row -> new Evidence.Loss(
                        DriftEvidence.PART_DROPPED.with(row.text("part_name"), detail.name()), false));
    }
}
