package dev.dayclose.engine.compare;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.task.PlannedSegment;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compares the segments of one task with their truth. Its staging table is on one replica, and is dropped when it is closed. */
public final class SegmentComparer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentComparer.class);

    private final Ports ports;
    private final StoredComparisons stored;
    private final ReportInfo report;
    /** By the segment's id, which stays the same when it gains a partition. */
    private final Map<String, Scan> scans = new HashMap<>();

    private @Nullable String replica;
    private @Nullable TableName staging;

    public SegmentComparer(Ports ports, StoredComparisons stored) {
        this.ports = ports;
        this.stored = stored;
        this.report = stored.report();
    }

    public StoredComparisons stored() {
        return stored;
    }

    /** The one on which it reads and stages. */
    public String replica() {
        if (replica == null) {
            replica = ports.replicas().answering();
        }
        return replica;
    }

    /** The stored comparison, if it still holds. It reads no detail row. */
    public Optional<Scan> fromRecord(PlannedSegment planned, Observation seen) {
        Segment segment = planned.segment();
        Map<TableName, Version> detail = seen.truthVersions(segment);
        return stored.usable(planned)
                .filter(last -> stored.hasSameTruth(segment, last.detail(), detail))
                .flatMap(last -> Optional.ofNullable(
                                stored.withSameReport(Map.of(segment, last), seen.parts(), seen.replica())
                                        .get(segment))
                        .map(version -> new Scan(last.comparison(), detail, version, null, last)));
    }

    /** After a repair: a comparison without drift, if the staged truth still holds and the report now has it. It reads no detail row. */
    public Optional<Scan> confirm(Segment segment, Observation seen) {
        Scan last = scans.get(segment.id());
        ReportScanner.Staged staged = last == null ? null : last.staged();
        if (last == null
                || staged == null
                || !stored.hasSameTruth(segment, last.detail(), seen.truthVersions(segment))) {
            return Optional.empty();
        }
        Segment scanned = staged.request().segments().stream()
                .filter(each -> each.id().equals(segment.id()))
                .findFirst()
                .orElseThrow();
        return ports.scanner()
                .confirm(staged, scanned, report.name())
                .map(side -> scan(segment, last.comparison().afterRepair(side), seen, null));
    }

    /**
     * One pass over the detail for all these segments.
     *
     * @param keys those whose truth is to be staged; null for none
     */
    public Map<Segment, Scan> scan(
            List<Segment> segments, Observation seen, ReportScanner.@Nullable Keys keys, Set<String> ignored) {
        LOG.info(
                "Comparing {} for {}",
                report.shownAs(),
                segments.size() == 1 ? segments.get(0).day() : segments.size() + " days");
        List<DetailDays> sources = report.sources().stream()
                .map(table -> Segment.daysOf(table, segments))
                .toList();
        long detailRows = sources.stream()
                .mapToLong(source -> seen.parts().rows(replica(), new Scope(source.tableName(), source.partitions())))
                .sum();
        Map<DetailDays, Version> versions = new LinkedHashMap<>();
        segments.forEach(segment -> segment.sources().forEach(days -> versions.put(days, seen.version(days.slice()))));
        ReportScanner.Request request = new ReportScanner.Request(
                report.name(),
                replica(),
                segments,
                new ReportScanner.Wanted.Truth(
                        detailRows, versions, !stored.options().isDryRun()),
                ignored);
        ReportScanner.Staged staged = keys == null ? null : ports.scanner().stage(request, keys, staging());
        Map<Segment, Scan> made = new LinkedHashMap<>();
        (staged == null ? ports.scanner().compare(request) : staged.comparisons()).forEach((segment, comparison) -> {
            Comparison judged = segment.sources().stream()
                    .flatMap(source ->
                            ports.detail().undeclaredCopies(source, replica(), seen.version(source.slice())).stream())
                    .findFirst()
                    .map(comparison::with)
                    .orElse(comparison);
            made.put(segment, scan(segment, judged, seen, staged));
        });
        made.forEach((segment, scan) -> scans.put(segment.id(), scan));
        return made;
    }

    /** A checksum is compared with one over all columns, so a comparison that ignored some gives none. */
    private Scan scan(Segment segment, Comparison comparison, Observation seen, ReportScanner.@Nullable Staged staged) {
        String count = report.rowCount();
        Version version = seen.version(report.slice(segment))
                .withRows(
                        comparison.ignored().isEmpty()
                                ? Long.toString(comparison.report().digest())
                                : null,
                        count == null ? null : comparison.report().magnitudes().get(count));
        return new Scan(comparison, seen.truthVersions(segment), version, staged, null);
    }

    private TableName staging() {
        if (staging == null) {
            staging = ports.scanner().createStaging(report.name(), replica());
        }
        return staging;
    }

    /** It can be used again afterwards, on whichever replica answers then. */
    @Override
    public void close() {
        // A cancelled job leaves its table to a later clean-up, so that it ends at once.
        if (staging != null && !Thread.currentThread().isInterrupted()) {
            ports.scratch().discard(staging);
        }
        scans.clear();
        staging = null;
        replica = null;
    }
}
