package dev.dayclose.engine.port;

import dev.dayclose.core.commit.Incident;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.start.PipelineStart;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.Span;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.Segment;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The traces that the origin of a drift leaves on the server. What the user may not read gives no evidence. */
public interface Evidence {
    /**
     * A change to the detail table that may have taken rows from some days.
     *
     * @param oldestFirst whether it took only the days' earliest rows, as retention does
     */
    record Loss(Reason evidence, boolean oldestFirst) {}

    /**
     * When the views were last created or changed, and what was there by then.
     *
     * @param reportHadRows whether the report already had rows
     * @param dayHadRows whether the detail already had rows of the segment
     */
    record ViewAge(Instant definedAt, boolean reportHadRows, boolean dayHadRows) {}

    /**
     * What the detail table holds besides its truth, until merges remove it.
     *
     * @param examined the event time that was read; less than asked for if that holds too many rows
     * @param copies rows that are stored more than once, with equal values in all that the views read
     * @param copiesElsewhere those of them that no restart wrote again
     * @param versions rows that are stored more than once with different values, or that a new version marks as deleted
     */
    record StoredCopies(Span examined, long copies, long copiesElsewhere, long versions) {}

    /** A write to the segment's partitions, or to a table that feeds them, that the logs show and that did not pass a detail table. */
    Optional<Reason> otherWriter(TableName report, Segment segment, Instant endedAfter, Instant beganBefore);

    /** A mutation of the report, by someone else and since the given time, that can have set compared values of the segment. */
    Optional<Reason> editOfReport(TableName report, Segment segment, Instant since);

    /** The columns of the report's key, or of its rows if those are compared whole, in which no row of the segment has a value. */
    Set<String> emptyColumns(TableName report, Segment segment);

    /** Whether the logs show an insert that the detail dropped as a duplicate while the report took it. */
    boolean retried(TableName report, Segment segment, Instant since);

    /**
     * What mutations, delete marks and the part log show since the given time.
     *
     * @param before the days' parts at that time; empty if unknown
     */
    Optional<Loss> loss(DetailDays days, Instant since, List<Version.Blocks> before, List<Version.Blocks> now);

    /** Whether one day lies in several partitions by time, so that dropping old partitions can take part of it. */
    boolean spansPartitions(TableName detail, LocalDate day);

    /** How many rows are older than the day, counted up to the limit. */
    long rowsBefore(TableName detail, LocalDate day, long limit);

    /** A view that was dropped counts too, if the query log shows it at work since the given time. */
    ViewAge viewAge(TableName report, Instant since, Map<TableName, List<Version.Blocks>> detailParts);

    /** For the report's first detail table. {@code worst} is where to look if the span is too large. */
    Optional<StoredCopies> storedCopies(TableName report, Span span, Span worst, List<Span> replayed);

    List<PipelineStart> starts();

    List<Incident> incidents();
}
