package dev.dayclose.engine.compare;

import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.segment.Slice;
import dev.dayclose.engine.state.SegmentRecord;
import dev.dayclose.engine.task.PlannedSegment;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * The rows that the gate looks at, each with the last version that is known of them.
 *
 * @param detail the days that must not change
 * @param read all that the truth is computed from, where that is more than those days
 */
public record Watch(Map<Slice, Version> detail, Map<Slice, Version> read, Map<Slice, Version> report) {
    /** Whether every part that holds the rows was in the listing. */
    boolean allPartsAreListed() {
        return Stream.of(detail, read, report)
                .flatMap(versions -> versions.values().stream())
                .flatMap(version -> version.blocks().stream())
                .allMatch(Version.Blocks::isListed);
    }

    public static Watch of(ReportInfo report, List<PlannedSegment> segments) {
        Watch watch = new Watch(new LinkedHashMap<>(), new LinkedHashMap<>(), new LinkedHashMap<>());
        for (PlannedSegment planned : segments) {
            SegmentRecord stored = planned.stored();
            for (DetailDays source : planned.segment().sources()) {
                boolean known = stored != null && !source.table().needsFullScan();
                watch.detail.put(
                        source.slice(),
                        known ? Objects.requireNonNull(stored).detail(source.tableName()) : Version.UNKNOWN);
                if (source.table().needsFullScan()) {
                    watch.read.put(source.readForTruth(), Version.UNKNOWN);
                }
            }
            watch.report.put(report.slice(planned.segment()), stored == null ? Version.UNKNOWN : stored.report());
        }
        return watch;
    }

    public Version version(Slice slice) {
        return Stream.of(detail, read, report)
                .flatMap(side -> Stream.ofNullable(side.get(slice)))
                .findFirst()
                .orElse(Version.UNKNOWN);
    }
}
