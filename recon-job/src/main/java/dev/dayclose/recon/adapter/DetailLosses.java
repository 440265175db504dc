package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.sql.Query;
import dev.dayclose.core.time.Days;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Evidence;
import dev.dayclose.engine.port.ReplicaSet;
import dev.dayclose.engine.reason.DriftEvidence;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.recon.schema.DetailTable;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** Looks for the mutations and the dropped parts that may have taken rows from some days of a detail table. */
record DetailLosses(EvidenceQueries server, ReplicaSet replicas, Target target) {

    Optional<Evidence.Loss> find(
            DetailDays days, Instant since, List<Version.Blocks> before, List<Version.Blocks> now) {
        DetailTable detail = target.model().detail(days.tableName());
        BooleanSupplier isOldestDay = () -> rowsBefore(detail, days.days().first(), 1) == 0;
        boolean mutated = now.stream().anyMatch(part -> part.mutation() >= 0);
        List<ListedMutations.Entry> mutations =
                ListedMutations.read(server, detail.name()).entries();
        MutationEffect effect =
                new MutationEffect(server, detail, target.source(detail.name()).readColumns());
        PartitionTimes times = new PartitionTimes(server, detail, days);
        return (mutated ? marked(detail, days) : Optional.<Evidence.Loss>empty())
                .or(() -> mutations.stream()
                        .filter(each -> before.stream().anyMatch(each::isAheadOf)
                                || (each.isSince(since) && before.stream().noneMatch(each::made)))
                        // A mutation that has emptied a partition leaves no part there that shows it.
                        .filter(each -> mutated || each.mayReach(times::mayBeIn))
                        .collect(toMap(ListedMutations.Entry::command, each -> each, (one, other) -> one, TreeMap::new))
                        .values()
                        .stream()
                        .flatMap(each -> effect.on(days, each, isOldestDay).stream())
                        .min(Comparator.comparing(Evidence.Loss::oldestFirst)))
                .or(() -> now.stream()
                        .filter(part -> part.mutation() >= 0
                                && before.stream()
                                        .noneMatch(old -> old.partition().equals(part.partition())
                                                && old.mutation() >= part.mutation()))
                        .filter(part -> mutations.stream().noneMatch(each -> each.made(part)))
                        .findFirst()
                        .map(part -> new Evidence.Loss(DriftEvidence.FORGOTTEN_MUTATION.with(detail.name()), false)))
                .or(() -> new LoggedLosses(server, replicas, detail, days, times, since, now).find(isOldestDay));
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

    /** Counted up to the limit. */
    long rowsBefore(DetailTable detail, LocalDate day, long limit) {
        String older = detail.name().sql() + " WHERE "
                + detail.axis().indexed().within(Days.FIRST.plusYears(1), day.minusDays(1));
        return server
                .onAnyReplica(
                        Query.of("SELECT count() AS found FROM (SELECT 1 FROM " + older + " LIMIT " + limit + ")"))
                .stream()
                .mapToLong(row -> row.number("found"))
                .findFirst()
                .orElse(limit);
    }
}
