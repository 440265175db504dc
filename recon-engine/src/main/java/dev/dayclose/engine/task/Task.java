package dev.dayclose.engine.task;

import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.state.RepairRecord;
import java.io.Serializable;
import java.time.LocalDate;
import java.util.List;
import java.util.NavigableSet;
import java.util.function.UnaryOperator;

/**
 * Work on some segments of one report: one alone, all that share the partitions to be replaced, or all that share a full scan.
 *
 * @param hasWholePartitions whether it has every segment of their partitions, and so can replace those
 * @param unverified earlier repairs of these segments that nobody has verified
 */
public record Task(
        ReportInfo report,
        List<PlannedSegment> planned,
        boolean hasWholePartitions,
        ViewHistory views,
        List<RepairRecord> unverified)
        implements Serializable {
    public List<Segment> segments() {
        return planned.stream().map(PlannedSegment::segment).toList();
    }

    public NavigableSet<LocalDate> days() {
        return Segment.days(segments());
    }

    public Task with(UnaryOperator<PlannedSegment> change, List<RepairRecord> repairs) {
        return new Task(report, planned.stream().map(change).toList(), hasWholePartitions, views, repairs);
    }
}
