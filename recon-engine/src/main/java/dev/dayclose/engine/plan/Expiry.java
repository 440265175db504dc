package dev.dayclose.engine.plan;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Days;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.reason.DriftEvidence;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.Timing;
import dev.dayclose.engine.reason.Wording;
import dev.dayclose.engine.segment.DetailInfo;
import dev.dayclose.engine.segment.ReportLayout;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.segment.Ttl;
import dev.dayclose.engine.state.DayMark;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Which segments of one report are certain to have lost rows to age, on either side, and which may have. */
final class Expiry {
    private final PlanningInput input;
    private final ReportLayout layout;
    private final TableName report;
    private final Map<TableName, Function<LocalDate, Optional<Instant>>> expiries = new LinkedHashMap<>();
    private final Map<TableName, LocalDate> oldestDays = new HashMap<>();
    private final Set<TableName> withOlderDaysGone = new HashSet<>();
    private final List<DayMark> newMarks = new ArrayList<>();

    Expiry(PlanningInput input, ReportLayout layout) {
        this.input = input;
        this.layout = layout;
        this.report = layout.report().name();
        Map<LocalDate, Scope> reportStarts = new HashMap<>();
        layout.segments().stream()
                .filter(segment -> segment.from() == null || reportStarts.isEmpty())
                .forEach(segment ->
                        reportStarts.put(segment.days().first(), layout.report().scope(List.of(segment))));
        layout.report().sources().forEach(this::learn);
        expiries.put(report, expiries(report, layout.report().sources().get(0).days(), reportStarts));
    }

    private void learn(DetailInfo detail) {
        TableName name = detail.name();
        // Stray rows, with a time that is zero, in too small a unit or in an expired day, do not show how far back the
        // detail goes.
        oldestDays.put(
                name,
                input.days(name).stream()
                        .filter(day -> day.getYear() > 1970
                                && input.marks().expired(report, day).isEmpty())
                        .findFirst()
                        .orElse(LocalDate.MAX));
        if (layout.withRows().stream().anyMatch(segment -> isBeforeOldest(name, segment.day()))
                || input.marks().all().stream()
                        .anyMatch(mark -> mark.kind() == DayMark.Kind.SEEN
                                && mark.subject().equals(name)
                                && isBeforeOldest(name, mark.day()))) {
            withOlderDaysGone.add(name);
        }
        Map<LocalDate, Scope> starts = new HashMap<>();
        if (detail.partitionedByDay()) {
            layout.segments().stream()
                    .map(segment -> Segment.daysOf(detail, List.of(segment)))
                    .filter(days -> !days.days().isEmpty())
                    .forEach(
                            days -> starts.put(days.days().first(), days.slice().scope()));
        } else if (!input.days(name).isEmpty()) {
            starts.put(input.days(name).first(), Scope.whole(name));
        }
        expiries.put(name, expiries(name, detail.days(), starts));
    }

    /** Where the TTL clause is hidden, parts still know when their first row goes. The shortest such life holds for all days. */
    private Function<LocalDate, Optional<Instant>> expiries(
            TableName table, Days days, Map<LocalDate, Scope> partitionsByFirstDay) {
        Ttl ttl = Objects.requireNonNull(layout.ttls().get(table));
        if (!ttl.hidden()) {
            return day -> Optional.ofNullable(ttl.expiries().get(day));
        }
        Optional<Duration> life = partitionsByFirstDay.entrySet().stream()
                .flatMap(start -> input.parts().anywhere(start.getValue()).stream()
                        .filter(part -> part.expires().isAfter(Instant.EPOCH))
                        .map(part -> Duration.between(days.start(start.getKey()), part.expires())
                                .minusDays(1)))
                .min(Comparator.naturalOrder());
        return day -> life.map(days.start(day)::plus);
    }

    Optional<Instant> expires(Segment segment) {
        return expiriesOf(segment).values().stream().min(Comparator.naturalOrder());
    }

    private Map<TableName, Instant> expiriesOf(Segment segment) {
        Map<TableName, LocalDate> firstDays = new LinkedHashMap<>();
        segment.sources()
                .forEach(source ->
                        firstDays.put(source.tableName(), source.days().first()));
        firstDays.put(report, segment.days().first());
        Map<TableName, Instant> times = new LinkedHashMap<>();
        firstDays.forEach((table, day) ->
                Objects.requireNonNull(expiries.get(table)).apply(day).ifPresent(at -> times.put(table, at)));
        return times;
    }

    /** Why a segment that holds data has expired, as far as that is clear without reading it. A new reason joins {@link #newMarks()}. */
    Optional<Reason> whyExpired(Segment segment) {
        Instant now = input.state().closing().now();
        boolean empty = segment.sources().stream().noneMatch(input::hasRows);
        Optional<DayMark> marked = input.marks().expired(report, segment.day());
        Optional<Reason> reason = expiriesOf(segment).entrySet().stream()
                .filter(table -> !table.getValue().isAfter(now))
                .map(table -> Timing.TTL_REACHED.with(table.getKey()))
                .findFirst()
                .or(() -> byDroppedDetail(segment, empty))
                .or(() -> marked.filter(any -> empty).map(DayMark::reason));
        DayMark.Kind kind = empty ? DayMark.Kind.EMPTIED : DayMark.Kind.EXPIRED;
        reason.filter(any -> marked.isEmpty() || (empty && marked.get().kind() != kind))
                .ifPresent(why -> newMarks.add(new DayMark(kind, report, segment.day(), Wording.of(why), now)));
        return reason;
    }

    private Optional<Reason> byDroppedDetail(Segment segment, boolean empty) {
        boolean closed = input.state().lastOpen(List.of(segment)).isEmpty();
        boolean olderThanAll = empty
                && closed
                && segment.sources().stream()
                        .allMatch(source ->
                                source.days().stream().allMatch(day -> isBeforeOldest(source.tableName(), day)));
        return segment.sources().stream()
                .filter(source -> olderThanAll
                        || source.days().stream()
                                .anyMatch(day ->
                                        isBeforeOldest(source.tableName(), day) && wasSeen(source.tableName(), day)))
                .findFirst()
                .map(source -> Timing.OLDER_THAN_DETAIL.with(source.tableName()));
    }

    /** Present if a TTL with a condition has reached the segment's detail rows. */
    Optional<Reason> partlyDue(Segment segment) {
        return segment.sources().stream()
                .filter(source -> Objects.requireNonNull(layout.ttls().get(source.tableName()))
                        .conditional()
                        .getOrDefault(source.days().first(), Instant.MAX)
                        .isBefore(input.state().closing().now()))
                .findFirst()
                .map(source -> Timing.TTL_REACHED.with(source.tableName()));
    }

    /** Whether a TTL with a condition has reached the segment's report rows. */
    boolean isPartlyDueInReport(Segment segment) {
        return Objects.requireNonNull(layout.ttls().get(report))
                .conditional()
                .getOrDefault(segment.days().first(), Instant.MAX)
                .isBefore(input.state().closing().now());
    }

    /** Why the detail may lack rows that the report rightly has. */
    Optional<Reason> doubt(Segment segment) {
        boolean sharesRows = segment.sources().size() > 1 || segment.days().size() > 1;
        return segment.sources().stream()
                .flatMap(source -> {
                    TableName table = source.tableName();
                    return source.days().stream()
                            .filter(day -> sharesRows
                                    && !input.days(table).isEmpty()
                                    && (isBeforeOldest(table, day)
                                            || (!input.days(table).contains(day) && wasSeen(table, day))))
                            .map(day -> DriftEvidence.DAY_WITHOUT_ROWS.with(day, table));
                })
                .findFirst()
                .or(() -> layout.ttls().values().stream()
                        .flatMap(ttl -> Stream.ofNullable(ttl.unknown()))
                        .findFirst());
    }

    /** The detail tables in which the segment has the oldest day, now that older ones are gone. */
    Set<TableName> oldestOf(Segment segment) {
        return segment.sources().stream()
                .filter(source -> !source.table().partitionedByDay()
                        && withOlderDaysGone.contains(source.tableName())
                        && source.days().contains(oldestDays.get(source.tableName())))
                .map(source -> source.tableName())
                .collect(toSet());
    }

    List<DayMark> newMarks() {
        return newMarks;
    }

    private boolean isBeforeOldest(TableName detail, LocalDate day) {
        return !input.days(detail).contains(day) && day.isBefore(oldestDays.get(detail));
    }

    private boolean wasSeen(TableName detail, LocalDate day) {
        return input.marks().find(DayMark.Kind.SEEN, detail, day).isPresent();
    }
}
