package dev.dayclose.engine.task;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.DetailInfo;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.state.SegmentRecord;
import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * One segment, and what planning found out about it.
 *
 * @param listed the days under which its outcome is reported; empty if it was not asked for or holds no data
 * @param openInPartition an open day that shares a partition of the report with it, or null
 * @param stored its last comparison, or null
 */
public record PlannedSegment(
        Segment segment,
        List<LocalDate> listed,
        @Nullable LocalDate openInPartition,
        Age age,
        @Nullable SegmentRecord stored)
        implements Serializable {
    /**
     * What the age of its days means for it. Reports outlive their detail, and old numbers have been published.
     *
     * @param expired why rows of either side are certain to be gone or due, or null
     * @param expires when a TTL may start to remove them, or null
     * @param partlyDue why some of its detail rows are due, which may or may not be rows that the views read; or null
     * @param partlyDueInReport whether some of its report rows are due, so that a repair must add none
     * @param doubt why the detail may lack rows that the report rightly has, or null
     * @param oldestOf the detail tables in which it has the oldest day, now that older ones are gone
     * @param recent whether it lies within {@code --rebuild-within}
     * @param named whether the user named one of its days, which overrules doubt and age
     */
    public record Age(
            @Nullable Reason expired,
            @Nullable Instant expires,
            @Nullable Reason partlyDue,
            boolean partlyDueInReport,
            @Nullable Reason doubt,
            Set<TableName> oldestOf,
            boolean recent,
            boolean named)
            implements Serializable {}

    /** Stands for a day of a report that could not be cut into segments. */
    public static PlannedSegment ofDay(LocalDate day, DetailInfo detail) {
        Segment whole = new Segment(
                day,
                List.of(new DetailDays(detail, new TreeSet<>(List.of(day)), List.of())),
                List.of(""),
                List.of(),
                null,
                null,
                detail.days().start(day),
                detail.days().end(day));
        return new PlannedSegment(
                whole, List.of(day), null, new Age(null, null, null, false, null, Set.of(), true, false), null);
    }

    public PlannedSegment with(@Nullable SegmentRecord newer) {
        return new PlannedSegment(segment, listed, openInPartition, age, newer);
    }

    public PlannedSegment alsoIn(Collection<String> partitions) {
        return new PlannedSegment(segment.alsoIn(partitions), listed, openInPartition, age, stored);
    }

    public Optional<SegmentRecord.Verified> verified() {
        return Optional.ofNullable(stored).map(SegmentRecord::verified);
    }
}
