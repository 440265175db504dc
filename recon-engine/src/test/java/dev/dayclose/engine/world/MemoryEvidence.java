package dev.dayclose.engine.world;

import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.start.PipelineStart;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Evidence;
import dev.dayclose.engine.reason.DriftEvidence;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.Span;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.Segment;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What the in-memory server shows of the origin of a drift. system.mutations always shows a mutation, and only the logs show a dropped
 * part or another writer. As on a real server, they name the partition, and not the day.
 */
record MemoryEvidence(World world, Connection connection) implements Evidence {
    /** What a test says that the sink and the server have noted. */
    static final class Records {
        final List<PipelineStart> starts = new ArrayList<>();
        final List<Incident> incidents = new ArrayList<>();
        final Set<LocalDate> daysWithLoggedRetry = new HashSet<>();
        final Set<LocalDate> daysWithUndeclaredCopies = new HashSet<>();
        boolean daysSpanPartitions;
    }

    @Override
    public Optional<Reason> otherWriter(TableName report, Segment segment, Instant endedAfter, Instant beganBefore) {
        Schema.Partitions partitions = world.schema.reportPartitions;
        return connection.call(
                "otherWriter",
                () -> world.foreignInserts.stream()
                        .filter(insert -> world.logs && connection.has(Protection.EVIDENCE_OF_OTHER_WRITERS))
                        .filter(insert ->
                                partitions.of(insert.rows().get(0).day()).equals(partitions.of(segment.day())))
                        .filter(insert -> !insert.at().isBefore(endedAfter)
                                && !insert.at().isAfter(beganBefore))
                        .findFirst()
                        .map(insert -> DriftEvidence.LOGGED_INSERT.with("analyst", insert.at(), report, World.DETAIL)));
    }

    @Override
    public Optional<Reason> editOfReport(TableName report, Segment segment, Instant since) {
        return Optional.empty();
    }

    @Override
    public Set<String> emptyColumns(TableName report, Segment segment) {
        return Set.of();
    }

    @Override
    public boolean retried(TableName report, Segment segment, Instant since) {
        return world.logs && world.records.daysWithLoggedRetry.contains(segment.day());
    }

    @Override
    public Optional<Loss> loss(DetailDays days, Instant since, List<Version.Blocks> before, List<Version.Blocks> now) {
        TableName table = days.table().name();
        return connection.call(
                "loss",
                () -> world.losses.stream()
                        .filter(loss ->
                                (loss.byMutation() || world.logs) && connection.has(Protection.EVIDENCE_OF_LOSS))
                        .filter(loss ->
                                loss.feed() == World.feedOf(table) && !loss.at().isBefore(since))
                        .filter(loss -> loss.partition()
                                .equals(world.schema.detailPartitions.of(
                                        days.days().first())))
                        .findFirst()
                        .map(loss -> new Loss(
                                loss.byMutation()
                                        ? DriftEvidence.MUTATION.with("delete", table, loss.at())
                                        : DriftEvidence.PART_DROPPED.with(loss.partition(), table),
                                loss.oldestFirst())));
    }

    @Override
    public boolean spansPartitions(TableName detail, LocalDate day) {
        return world.records.daysSpanPartitions;
    }

    @Override
    public long rowsBefore(TableName detail, LocalDate day, long limit) {
        return Math.min(
                limit,
                world.details
                        .get(World.feedOf(detail))
                        .rows(world.live().get(0), row -> row.day().isBefore(day))
                        .size());
    }

    @Override
    public ViewAge viewAge(TableName report, Instant since, Map<TableName, List<Version.Blocks>> detailParts) {
        return world.schema.viewAge;
    }

    @Override
    public Optional<StoredCopies> storedCopies(TableName report, Span span, Span worst, List<Span> replayed) {
        LocalDate day = World.DAYS.dayOf(span.from());
        List<DetailRow> rows = connection.call(
                "storedCopies",
                () -> world.details
                        .get(0)
                        .rows(world.live().get(0), row -> row.day().equals(day)));
        Set<DetailRow> distinct = new HashSet<>(rows);
        int copies = rows.size() - distinct.size();
        long versions = distinct.size()
                - DetailRow.newest(rows).stream().filter(row -> !row.deleted()).count();
        return Optional.of(new StoredCopies(span, copies, replayed.isEmpty() ? copies : 0, versions));
    }

    @Override
    public List<PipelineStart> starts() {
        return world.records.starts;
    }

    @Override
    public List<Incident> incidents() {
        return world.records.incidents;
    }
}
