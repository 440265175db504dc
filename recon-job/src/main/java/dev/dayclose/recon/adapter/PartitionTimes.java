package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.collectingAndThen;
import static java.util.stream.Collectors.joining;

import dev.dayclose.core.sql.Query;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.recon.schema.DetailTable;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells from a partition's name whether it can have held rows of some days, also if it has none of them now. */
final class PartitionTimes {
    /** The id of a partition whose value has text in it. */
    private static final Pattern HASH = Pattern.compile("[0-9a-f]{32}");

    private final EvidenceQueries server;
    private final DetailTable detail;
    private final DetailDays days;
    private @Nullable List<Pattern> times;

    PartitionTimes(EvidenceQueries server, DetailTable detail, DetailDays days) {
        this.server = server;
        this.detail = detail;
        this.days = days;
    }

    /** Whether the text of a partition's value or id has one of the days' times for each element of the key that goes by time. */
    boolean occurIn(String partition) {
        if (times == null) {
            times = detail.partitionElementsOfTime().stream()
                    .map(this::anyValue)
                    .toList();
        }
        return times.stream().allMatch(time -> time.matcher(partition).find());
    }

    /** The same for a partition of which only the id is known. A hash of several values does not show its time. */
    boolean mayBeIn(String id) {
        return (detail.table().partitionKeyElements().size() > 1
                        && HASH.matcher(id).matches())
                || occurIn(id);
    }

    /** Finds any value that an expression of the time takes in the days, as text or as the server writes them in a partition's id. */
    private Pattern anyValue(String ofTime) {
        Query values = Query.of(
                """
                SELECT groupUniqArrayArray([toString(%1$s), partitionId(%1$s)]) AS texts
                FROM (SELECT toInt64(arrayJoin(range(span.2, span.3, 60))) AS dayclose_second FROM (SELECT arrayJoin(%2$s) AS span))""".formatted(detail.axis().time().evaluate(ofTime, "dayclose_second"), detail.spans(days.days())));
        return server.onAnyReplica(values).stream()
                .flatMap(row -> row.texts("texts").stream())
                .map(Pattern::quote)
                .collect(collectingAndThen(joining("|", "(?<!\\d)(", ")(?!\\d)"), Pattern::compile));
    }
}
