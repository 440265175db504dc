package dev.dayclose.engine.compare;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.segment.Slice;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The watched rows at a moment when every replica had them, and every detail row among them had reached the report.
 *
 * @param replica the one that the versions describe, and on which all scans must run
 */
public record Observation(Instant began, String replica, Watch watch, PartsSnapshot parts) {
    public Version version(Slice slice) {
        return watch.version(slice);
    }

    /** The version of all that the segment's truth reads, for each detail table. */
    public Map<TableName, Version> truthVersions(Segment segment) {
        return segment.byTable(source -> version(source.readForTruth()));
    }

    /** The version of the segment's own days, for each detail table. */
    public Map<Slice, Version> dayVersions(Segment segment) {
        return segment.sources().stream().map(DetailDays::slice).collect(toMap(slice -> slice, this::version));
    }

    /** What it says about these segments alone. {@code report} has their versions with what a comparison has shown of their rows. */
    public Observation of(Collection<Segment> segments, Map<Slice, Version> report) {
        Map<Slice, Version> detail = new LinkedHashMap<>();
        segments.forEach(segment -> detail.putAll(dayVersions(segment)));
        return new Observation(began, replica, new Watch(detail, Map.of(), report), parts);
    }
}
