package dev.dayclose.engine.segment;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.sql.TableName;
import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The smallest set of a report's rows that can be compared: those of one day, or of several days that share rows.
 *
 * @param day the day under which it is listed: the one that covers most of it
 * @param sources the days that feed it, for each detail table. Its day and its event times go by the first.
 * @param periods the ids that its report partitions would have if their key held nothing but time
 * @param partitions those partitions; empty for a report that is not partitioned by time
 * @param from where it begins within them, or null at their start
 * @param to where the next segment begins, or null at their end
 * @param start its first event time
 * @param end the first event time after it
 */
public record Segment(
        LocalDate day,
        List<DetailDays> sources,
        List<String> periods,
        List<String> partitions,
        @Nullable Instant from,
        @Nullable Instant to,
        Instant start,
        Instant end)
        implements Serializable {
    /** Unique within a report, and stable between runs. */
    public String id() {
        return day + "/" + periods.get(0);
    }

    /** The days of the first detail table. */
    public NavigableSet<LocalDate> days() {
        return sources.get(0).days();
    }

    /** A value for each of its detail tables. */
    public <T> Map<TableName, T> byTable(Function<DetailDays, T> value) {
        return sources.stream().collect(toMap(DetailDays::tableName, value));
    }

    public Segment fedAlsoBy(DetailDays further) {
        Map<TableName, DetailDays> all = new LinkedHashMap<>();
        Stream.concat(sources.stream(), Stream.of(further))
                .forEach(source -> all.merge(source.tableName(), source, DetailDays::and));
        return new Segment(day, List.copyOf(all.values()), periods, partitions, from, to, start, end);
    }

    public Segment alsoIn(Collection<String> further) {
        List<String> all = Stream.concat(partitions.stream(), further.stream())
                .distinct()
                .sorted()
                .toList();
        return new Segment(day, sources, periods, all, from, to, start, end);
    }

    public boolean fillsItsPartitions() {
        return from == null && to == null;
    }

    public static Instant start(Collection<Segment> segments) {
        return Collections.min(segments.stream().map(segment -> segment.start).toList());
    }

    public static Instant end(Collection<Segment> segments) {
        return Collections.max(segments.stream().map(segment -> segment.end).toList());
    }

    public static NavigableSet<LocalDate> days(Collection<Segment> segments) {
        return segments.stream()
                .flatMap(segment -> segment.days().stream())
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** What all these segments read of one detail table. */
    public static DetailDays daysOf(DetailInfo table, Collection<Segment> segments) {
        return segments.stream()
                .flatMap(segment -> segment.sources.stream())
                .filter(source -> source.tableName().equals(table.name()))
                .reduce(new DetailDays(table, new TreeSet<>(), List.of()), DetailDays::and);
    }

    public static List<String> reportPartitions(Collection<Segment> segments) {
        return segments.stream()
                .flatMap(segment -> segment.partitions.stream())
                .distinct()
                .toList();
    }
}
