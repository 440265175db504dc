package dev.dayclose.engine.repair;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.compare.Gate;
import dev.dayclose.engine.compare.Observation;
import dev.dayclose.engine.parts.ExpectedParts;
import dev.dayclose.engine.parts.Part;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.port.WriteResult;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.state.RepairRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Replaces partitions of a report by those of another table. A row that reaches another replica at that moment is erased, and shows
 * only in the detail table.
 *
 * @param sourceParts the source's parts when it was checked; the statements refuse any others
 * @param keepsSource whether the source is a backup, which must stay
 */
public record Replacement(
        String id,
        TableName report,
        List<String> partitions,
        String replica,
        TableName source,
        PartsSnapshot sourceParts,
        boolean keepsSource,
        Ports ports,
        Gate gate)
        implements Change {
    private static final Logger LOG = LoggerFactory.getLogger(Replacement.class);

    /** Builds the segments' partitions anew, from the staged truth of some and the report's own rows of the others. */
    public static Replacement prepare(
            Ports ports,
            Gate gate,
            ReportInfo report,
            String replica,
            List<Segment> segments,
            Map<Segment, ReportScanner.Staged> truths) {
        TableName table = ports.partitions().assemble(report.name(), replica, segments, truths);
        PartsSnapshot parts = ports.replicas().parts(Scope.whole(table));
        // The statements refuse any other parts than these, so what is found in them now is what goes in.
        List<Segment> carried = segments.stream()
                .filter(segment -> !truths.containsKey(segment))
                .toList();
        RepairRecord.Backup copy = new RepairRecord.Backup(
                table, RepairRecord.Backup.Content.PARTITIONS, Version.UNKNOWN.parts(), Instant.MAX);
        if (ports.scanner().differsFrom(copy, report.name(), replica, carried)
                || truths.entrySet().stream()
                        .anyMatch(truth -> ports.scanner()
                                .confirm(truth.getValue(), truth.getKey(), table)
                                .isEmpty())) {
            throw new AttemptAbortedException("the staged partition differs from what was copied into it");
        }
        List<String> partitions = Stream.concat(
                        Segment.reportPartitions(segments).stream(), parts.partitions(table).stream())
                .distinct()
                .toList();
        return new Replacement(
                ports.history().newId(), report.name(), partitions, replica, table, parts, false, ports, gate);
    }

    /** The backup is made of hard links. */
    public RepairRecord.Backup backUp(Instant keptUntil) {
        TableName table = ports.partitions().createBackup(report, replica);
        PartsSnapshot current = ports.replicas().parts(new Scope(report, partitions));
        for (String partition : partitions) {
            if (!current.parts(replica, Scope.of(report, partition)).isEmpty()) {
                ports.partitions()
                        .replace(report, replica, partition, report, table, List.of())
                        .requireApplied();
            }
        }
        Scope kept = Scope.whole(table);
        return new RepairRecord.Backup(
                table,
                RepairRecord.Backup.Content.PARTITIONS,
                ports.replicas().parts(kept).fingerprint(replica, kept),
                keptUntil);
    }

    @Override
    public RepairMethod method() {
        return RepairMethod.REPLACE_PARTITION;
    }

    @Override
    public @Nullable TableName additions() {
        return keepsSource ? null : source;
    }

    @Override
    public boolean apply(Observation seen, PartsSnapshot current, Runnable withdraw) {
        boolean untouched = true;
        for (String partition : partitions) {
            Scope replaced = Scope.of(report, partition);
            boolean emptied =
                    sourceParts.parts(replica, Scope.of(source, partition)).isEmpty();
            if (emptied && current.parts(replica, replaced).isEmpty()) {
                continue;
            }
            List<ExpectedParts> expected = new ArrayList<>(gate.expected(seen, current, replaced));
            expected.add(sourceParts.expected(replica, Scope.of(source, partition)));
            WriteResult result = emptied
                    ? ports.partitions().drop(report, replica, partition, expected)
                    : ports.partitions().replace(report, replica, partition, source, report, expected);
            if (result instanceof WriteResult.Unknown unknown && ClickHouseException.mayPass(unknown.failure())) {
                LOG.warn(
                        "The replacement in {} may or may not have happened; a comparison will tell. {}",
                        report,
                        unknown.failure().getMessage());
                return false;
            }
            if (result instanceof WriteResult.Refused && untouched && keepsItsRows(replaced, current)) {
                withdraw.run();
            }
            result.requireApplied();
            untouched = false;
        }
        return true;
    }

    /** Whether the partition was certainly not replaced. A refusal alone does not show that: a proxy may repeat a request, and the repeat is refused if the first has run. */
    private boolean keepsItsRows(Scope replaced, PartsSnapshot before) {
        long newestBefore = before.parts(replica, replaced).stream()
                .mapToLong(Part::maxBlock)
                .max()
                .orElse(-1);
        List<Part> now = ports.replicas().parts(replaced).parts(replica, replaced);
        return newestBefore < 0 ? now.isEmpty() : now.stream().anyMatch(part -> part.minBlock() <= newestBefore);
    }
}
