package dev.dayclose.engine.port;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.watermark.Watermarks;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.DayMarks;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.state.SegmentRecord;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** What is kept about a detail table and the others that feed its reports. A read sees every write that was acknowledged before it began. */
public interface StoredState {
    Watermarks watermarks(TableName detail);

    DayMarks marks();

    /** The changes outrank what was read, whatever the servers' clocks say. */
    void mark(DayMarks read, List<DayMark> changes);

    /** By the segment's id. */
    Map<String, SegmentRecord> segments(ReportInfo report);

    void store(ReportInfo report, Map<String, SegmentRecord> bySegment);

    /** Those that are not verified, or that were recorded or verified since the given time. Oldest first. */
    List<RepairRecord> repairsSince(Instant time);

    void record(List<RepairRecord> repairs);

    default List<RepairRecord> unverifiedRepairs() {
        return repairsSince(Instant.MAX).stream()
                .filter(RepairRecord::isUnverified)
                .toList();
    }
}
