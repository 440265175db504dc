package dev.dayclose.engine.cause;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Evidence;
import dev.dayclose.engine.reason.DriftEvidence;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.Differences;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.task.PlannedSegment;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/** Finds out whether a detail table has lost rows that the report still counts. */
record LostRows(Evidence evidence, DriftedSegment drift) {
    /** Up to one row in this many may be left where retention has passed. */
    private static final BigDecimal FEW = BigDecimal.valueOf(20);

    /** More rows than this are never counted as a few. */
    private static final long MOST_LEFT = 1_000_000;

    /** From the server's records and those of earlier runs. */
    Optional<Evidence.Loss> recorded() {
        PlannedSegment.Age age = drift.planned().age();
        return Optional.ofNullable(age.partlyDue())
                .map(LostRows::anywhere)
                .or(() -> drift.segment().sources().stream()
                        .flatMap(source -> recorded(source).stream())
                        .findFirst())
                .or(() -> drift.seenEarlier(Cause.Kind.DELETION)
                        // Naming a day overrules a doubt, but not a loss that was seen.
                        .filter(any -> !age.named()
                                || (age.doubt() == null && age.oldestOf().isEmpty()))
                        .or(() -> drift.marks()
                                .expired(drift.report().name(), drift.segment().day())
                                .map(DayMark::reason))
                        .map(LostRows::anywhere));
    }

    private Optional<Evidence.Loss> recorded(DetailDays source) {
        TableName table = source.tableName();
        List<Version.Blocks> now = drift.detailParts(source);
        List<Version.Blocks> before = drift.planned()
                .verified()
                .map(verified -> verified.parts().get(table))
                .orElse(List.of());
        return evidence.loss(source, drift.since(), before, now)
                .or(() -> before.stream()
                        .filter(old -> !old.partition().isEmpty())
                        .filter(old -> now.stream()
                                .noneMatch(part ->
                                        part.covers(old) || part.partition().isEmpty()))
                        // A version of another day can replace a part's rows of this day, and a merge then leaves none
                        // in those blocks.
                        .filter(old -> source.slice().fillsItsPartitions()
                                || !source.table().needsFullScan())
                        .findFirst()
                        .map(old -> anywhere(DriftEvidence.PART_DROPPED.with(
                                old.partition() + "_" + old.min() + "_" + old.max(), table))));
    }

    /** From differences that no new version can give, and from the age of the days. */
    Optional<Evidence.Loss> inferred() {
        ReportInfo.NewVersions versions = drift.report().newVersions();
        Differences differences = drift.differences();
        boolean noRows = drift.segment().sources().stream()
                .allMatch(source -> drift.detailParts(source).isEmpty());
        long vanished = differences.count(Differences.Kind.VANISHED);
        if (noRows
                || (vanished > 0 && versions.compareTo(ReportInfo.NewVersions.KEEP_THEIR_KEY) <= 0)
                || (differences.hasEmptiedHour() && keepsTime(versions))
                || (differences.truthByHour().values().stream().allMatch(rows -> rows == 0)
                        && versions != ReportInfo.NewVersions.CAN_REMOVE)) {
            return Optional.of(anywhere(DriftEvidence.KEYS_WITHOUT_ROWS.with(vanished)));
        }
        if (drift.lastRight().filter(this::hadMoreRows).isPresent()) {
            return Optional.of(anywhere(DriftEvidence.FEWER_THAN_VERIFIED.with()));
        }
        PlannedSegment.Age age = drift.planned().age();
        LocalDate day = drift.segment().day();
        return age.named()
                ? Optional.empty()
                : age.oldestOf().stream()
                        .filter(table -> evidence.spansPartitions(table, day))
                        .findFirst()
                        .map(table -> new Evidence.Loss(DriftEvidence.OLDEST_DAY_CUT.with(table), true))
                        .or(() -> Optional.ofNullable(age.doubt())
                                .map(doubt -> anywhere(doubt.and(DriftEvidence.NAME_THE_DAY.with(day)))));
    }

    /** Whether the loss is at the table's old end: the day's first rows or nearly all are gone, and hardly any older ones are left. */
    boolean isRetention(Evidence.Loss loss) {
        if (drift.planned().age().partlyDue() != null) {
            return true;
        }
        String count = drift.report().rowCount();
        long few = drift.comparison()
                .report()
                .size(count)
                .divide(FEW, 0, RoundingMode.DOWN)
                .longValue();
        return (loss.oldestFirst()
                        || onlyFirstHoursAreEmpty()
                        || drift.comparison().truth().size(count).longValue() <= few
                        || (count == null && onlyAShareOfEachSumIsLeft()))
                && losers().stream().allMatch(table -> hasFewOlderRows(table, few));
    }

    private boolean onlyAShareOfEachSumIsLeft() {
        Map<String, BigDecimal> reported = drift.comparison().report().magnitudes();
        Map<String, BigDecimal> left = drift.comparison().truth().magnitudes();
        return !reported.isEmpty()
                && reported.entrySet().stream()
                        .allMatch(sum -> left.getOrDefault(sum.getKey(), BigDecimal.ZERO)
                                        .multiply(FEW)
                                        .compareTo(sum.getValue())
                                <= 0);
    }

    /** The tables that are known to have lost rows, or else all that may have. */
    private List<TableName> losers() {
        List<DetailDays> sources = drift.segment().sources();
        List<DetailDays> known = sources.stream()
                .filter(source -> sources.size() == 1
                        || drift.planned().age().oldestOf().contains(source.tableName())
                        || recorded(source).isPresent())
                .toList();
        return (known.isEmpty() ? sources : known)
                .stream().map(source -> source.tableName()).toList();
    }

    /** A report without a count does not show how large the day was, so its remaining rows and the next day's stand in. */
    private boolean hasFewOlderRows(TableName table, long few) {
        LocalDate day = drift.segment().day();
        if (drift.report().rowCount() != null) {
            return evidence.rowsBefore(table, day, few + 1) <= few;
        }
        long older = evidence.rowsBefore(table, day, MOST_LEFT + 1);
        long enough = older * (FEW.longValue() + 1);
        return older <= few || (older <= MOST_LEFT && evidence.rowsBefore(table, day.plusDays(2), enough) == enough);
    }

    private boolean hadMoreRows(Comparison verified) {
        ReportInfo.NewVersions versions = drift.report().newVersions();
        String count = drift.report().rowCount();
        if (!drift.detailWritten()
                && !Objects.requireNonNull(drift.planned().stored())
                        .comparison()
                        .differs()
                && !drift.report().readsOutside()) {
            return verified.truth().digest() != drift.comparison().truth().digest()
                    && verified.columns().equals(drift.comparison().columns());
        }
        if (count == null || versions == ReportInfo.NewVersions.CAN_REMOVE) {
            return false;
        }
        return verified.truth().size(count).compareTo(drift.comparison().truth().size(count)) > 0
                || (keepsTime(versions)
                        && verified.differences().truthByHour().entrySet().stream()
                                .anyMatch(hour -> hour.getValue()
                                        > drift.differences().truthByHour().getOrDefault(hour.getKey(), 0L)));
    }

    private boolean onlyFirstHoursAreEmpty() {
        Differences differences = drift.differences();
        List<Boolean> empty = new TreeMap<>(differences.reportByHour())
                .entrySet().stream()
                        .filter(hour -> hour.getValue() > 0)
                        .map(hour -> differences.truthByHour().getOrDefault(hour.getKey(), 0L) == 0)
                        .toList();
        return empty.contains(true) && empty.stream().dropWhile(is -> is).noneMatch(is -> is);
    }

    private static boolean keepsTime(ReportInfo.NewVersions versions) {
        return versions.compareTo(ReportInfo.NewVersions.KEEP_THEIR_TIME) <= 0;
    }

    private static Evidence.Loss anywhere(Reason evidence) {
        return new Evidence.Loss(evidence, false);
    }
}
