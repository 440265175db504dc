package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.TimeColumn;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.core.time.Days;
import dev.dayclose.engine.port.Evidence;
import dev.dayclose.engine.result.Span;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.Feed;
import dev.dayclose.recon.schema.RowHash;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Counts the copies and old versions that a feed's detail table still stores. */
record StoredCopyCount(EvidenceQueries server, Feed feed) {
    /** Looking for copies holds every key in memory, and must cost far less than the comparison of a large day. */
    private static final long SAMPLE_ROWS = 100_000;

    Optional<Evidence.StoredCopies> count(Span span, Span worst, List<Span> replayed) {
        return server
                .onAnyReplica(Query.of(
                        "SELECT count() AS found FROM " + feed.source().name().sql() + " WHERE " + within(span)))
                .stream()
                .map(counted -> sample(span, worst, counted.number("found")))
                .flatMap(examined -> server.onAnyReplica(query(examined, replayed)).stream()
                        .map(row -> new Evidence.StoredCopies(
                                examined, row.number("copies"), row.number("elsewhere"), row.number("versions"))))
                .findFirst();
    }

    private Span sample(Span span, Span worst, long rows) {
        if (rows <= SAMPLE_ROWS || time().column().baseType().matches("Date(32)?")) {
            return span;
        }
        long seconds = Math.max(1, Duration.between(span.from(), span.to()).toSeconds() * SAMPLE_ROWS / rows);
        return new Span(worst.from(), worst.from().plusSeconds(seconds))
                .intersection(span)
                .orElse(span);
    }

    private Query query(Span span, List<Span> replayed) {
        DetailTable detail = feed.source();
        String key = detail.folding()
                .rowId()
                .map(id -> RowHash.of(id.columns()))
                .orElse(
                        detail.folds()
                                ? "tuple(0" + Sql.more(detail.table().sortingKeyElements(), Tokens::sql) + ")"
                                : "(_part, _part_offset)");
        String wasReplayed = replayed.stream()
                .map(each -> " OR " + column() + " BETWEEN " + at(each.from()) + " AND "
                        + at(each.to().plusSeconds(1)))
                .collect(joining("", "0", ""));
        return Query.of("""
                SELECT countIf(stored > 1 AND NOT differs) AS copies, countIf(stored > 1 AND NOT differs AND NOT replayed) AS elsewhere, countIf(differs) AS versions
                FROM (SELECT count() AS stored, min(dayclose_values) != max(dayclose_values) OR max(dayclose_gone) AS differs, max(dayclose_replayed) AS replayed
                    FROM (SELECT %s AS dayclose_key, %s AS dayclose_values, %s != 0 AS dayclose_gone, ifNull(%s, 0) AS dayclose_replayed FROM %s WHERE %s LIMIT %s)
                    GROUP BY dayclose_key)""".formatted(
                        key,
                        RowHash.of(feed.readColumns()),
                        detail.deleteMark().orElse("0"),
                        wasReplayed,
                        detail.name().sql(),
                        within(span),
                        2 * SAMPLE_ROWS));
    }

    private String within(Span span) {
        Days days = feed.source().days();
        return feed.source()
                        .axis()
                        .indexed()
                        .within(days.dayOf(span.from()), days.dayOf(span.to().minusMillis(1))) + " AND " + column()
                + " >= " + at(span.from()) + " AND " + column() + " < " + at(span.to());
    }

    private TimeColumn time() {
        return feed.source().axis().time();
    }

    private String column() {
        return time().column().sql();
    }

    private String at(Instant instant) {
        return time().at(Long.toString(Math.max(0, instant.getEpochSecond())));
    }
}
