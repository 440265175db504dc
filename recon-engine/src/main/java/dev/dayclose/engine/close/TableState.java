package dev.dayclose.engine.close;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.port.ShardFacts;
import dev.dayclose.engine.reason.Wording;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.DayState;
import dev.dayclose.engine.result.TableDays;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.DayMarks;
import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Which days are closed, the marks on them, and the state of the other shards, at one moment.
 *
 * @param table the detail table that the command is about
 * @param tables that table and the others that feed its reports
 * @param closingUnknown whether the days of a table without write watermarks are taken as closed once they have ended
 */
public record TableState(
        TableName table, Map<TableName, ClosedDays> tables, boolean closingUnknown, DayMarks marks, ShardFacts shards)
        implements Serializable {
    public ClosedDays closing() {
        return closing(table);
    }

    public ClosedDays closing(TableName detail) {
        return Objects.requireNonNull(tables.get(detail));
    }

    /** The latest day that feeds these segments and is open. */
    public Optional<LocalDate> lastOpen(Collection<Segment> segments) {
        return segments.stream()
                .flatMap(segment -> segment.sources().stream())
                .flatMap(source -> source.days().stream()
                        .filter(day -> !closing(source.tableName()).isClosed(day)))
                .max(Comparator.naturalOrder());
    }

    /** Since when an open day is overdue to close: its end, or the write that reopened it. */
    public Instant openSince(TableName detail, LocalDate day) {
        return seen(detail, day)
                .filter(mark -> mark.note().equals(DayMark.REOPENED))
                .map(DayMark::at)
                .orElse(closing(detail).earliestClose(day));
    }

    /** The marks for those of the days that have closed or reopened since the last run. */
    public List<DayMark> newlySeen(TableName detail, Collection<LocalDate> days) {
        return days.stream()
                .flatMap(day -> seen(detail, day)
                        .filter(mark ->
                                !marks.find(DayMark.Kind.SEEN, detail, day).equals(Optional.of(mark)))
                        .stream())
                .toList();
    }

    /** The day's mark once its present state is taken in; empty if no run has seen it closed. */
    private Optional<DayMark> seen(TableName detail, LocalDate day) {
        ClosedDays closing = closing(detail);
        Optional<DayMark> before = marks.find(DayMark.Kind.SEEN, detail, day);
        if (closing.isClosed(day)) {
            // A write from before this run must not pass for the cause of a later reopening.
            long written = closing.lastWrite(day).map(Instant::getEpochSecond).orElse(0L);
            return before.filter(mark -> mark.note().equals(DayMark.CLOSED)
                            && written <= mark.at().getEpochSecond())
                    .or(() -> Optional.of(new DayMark(DayMark.Kind.SEEN, detail, day, DayMark.CLOSED, closing.now())));
        }
        return before.map(mark -> mark.note().equals(DayMark.REOPENED)
                ? mark
                : new DayMark(
                        DayMark.Kind.SEEN,
                        detail,
                        day,
                        DayMark.REOPENED,
                        closing.lastWrite(day)
                                .filter(write -> write.isAfter(mark.at()))
                                .orElse(closing.now())));
    }

    /** The days and pipelines as {@code run} and {@code status} show them, with the given results and problems. */
    public TableResult summary(Set<LocalDate> days, List<DayResult> results, List<String> problems) {
        ClosedDays closing = closing();
        String whyClosed = closing.watermarks().isEmpty()
                ? "It has ended, and no pipeline reports on it."
                : "Every pipeline is past it, and it has settled.";
        List<DayState> states = days.stream()
                .sorted()
                .map(day -> new DayState(
                        day,
                        closing.isClosed(day),
                        closing.whyOpen(day).map(Wording::of).orElse(whyClosed),
                        closing.days().end(day),
                        marks.frozen(table, day).map(DayMark::note).orElse(null)))
                .toList();

        List<String> all = new ArrayList<>();
        if (!closing.canClose()) {
            all.add(
                    "No write watermark was ever published for " + table
                            + ", so no day is closed and nothing is rebuilt."
                            + " Wrap the pipeline's sink in GuardedSink. For any other writer, pass --close-after TIME, or run: dayclose close --pipeline NAME --through DAY");
        }
        all.addAll(problems);
        all.addAll(closing.watermarks().problems());
        TableDays now = new TableDays(
                table,
                closing.days().zone(),
                closing.now(),
                states,
                closing.watermarks().pipelines(),
                closingUnknown);
        return new TableResult(now, results, all, null, List.of(), Map.of(), 0);
    }
}
