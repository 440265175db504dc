package dev.dayclose.recon.layout;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Days;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.Feed;
import dev.dayclose.recon.schema.Report;
import java.time.LocalDate;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Finds which days of a report's further feeds reach which segment. The segments themselves are cut by the first feed's time. */
public record FurtherFeeds(Statements server, Report report) {
    /** A feed in another zone reaches the neighbours of a segment's days. */
    private static final int MARGIN_DAYS = 2;

    /** The layout with every feed's days in its segments. Fails with {@link BlockedException} if a feed's rows cannot be told by day. */
    public Layout addTo(Layout layout, Map<TableName, ? extends Set<LocalDate>> daysWithRows) {
        Map<String, Segment> segments = layout.segments().stream().collect(toMap(Segment::id, segment -> segment));
        Set<List<Object>> done = new HashSet<>();
        for (Feed feed : report.feeds()) {
            ReportTimeKey axis = layout.axis();
            String period = ofSecond(feed, axis.period());
            String key = ofSecond(feed, axis.key());
            if (done.add(List.of(feed.source().name(), period, key))
                    && !feed.equals(report.firstFeed())
                    && !segments.isEmpty()) {
                Set<LocalDate> days = Segment.days(layout.segments()).stream()
                        .flatMap(day -> day.minusDays(MARGIN_DAYS).datesUntil(day.plusDays(MARGIN_DAYS + 1L)))
                        .filter(day -> !day.isBefore(Days.FIRST))
                        .collect(toCollection(TreeSet::new));
                Optional.ofNullable(daysWithRows.get(feed.source().name())).ifPresent(days::addAll);
                SegmentIndex index = new SegmentIndex(axis, layout.segments());
                for (Row row : server.query(reached(feed.source(), days, period, key, index))) {
                    DetailDays own = new DetailDays(
                            feed.source().info(),
                            new TreeSet<>(List.of(row.date("date"))),
                            Stream.of(row.text("source"))
                                    .filter(id -> !id.isEmpty())
                                    .toList());
                    index.segment(row)
                            .ifPresent(segment ->
                                    segments.computeIfPresent(segment.id(), (id, known) -> known.fedAlsoBy(own)));
                }
            }
        }
        return new Layout(
                layout.axis(),
                layout.groups().stream()
                        .map(group -> group.stream()
                                .map(segment -> Objects.requireNonNull(segments.get(segment.id())))
                                .toList())
                        .toList(),
                layout.undatedRows());
    }

    private String ofSecond(Feed feed, String expression) {
        return feed.source()
                .axis()
                .time()
                .evaluate(
                        feed.inTermsOfTime(expression)
                                .orElseThrow(() -> new BlockedException(
                                        SchemaLimit.FEED,
                                        feed.steps().get(0).view().name(),
                                        Layout.noTimeKey(feed).reason())),
                        "dayclose_time");
    }

    /** The period and position that each day reaches, tried at each of its hours and at its last second. */
    private static Query reached(
            DetailTable detail, Set<LocalDate> days, String period, String key, SegmentIndex index) {

        return Query.of("""
                SELECT DISTINCT toDate(dayclose_day) AS date, %s AS source, dayclose_period, %s AS position
                FROM (SELECT DISTINCT dayclose_day, %s AS dayclose_period, %s AS dayclose_value
                      FROM (SELECT span.1 AS dayclose_day, toInt64(arrayJoin(arrayPushBack(range(span.2, span.3, 3600), span.3 - 1))) AS dayclose_time
                            FROM (SELECT arrayJoin(%s) AS span)))
                ORDER BY date""".formatted(
                detail.partitionOf("dayclose_day"), index.position("dayclose_value"), period, key, detail.spans(days)));
    }
}
