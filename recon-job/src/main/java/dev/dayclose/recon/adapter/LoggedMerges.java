package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.recon.server.Replicas;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/**
 * What the part log says about how some parts of a table came to be. It has a merge after the inserts of the merged parts, so once
 * it shows the merge, it shows those too.
 */
record LoggedMerges(Map<String, Row> byPart) {
    static LoggedMerges read(EvidenceQueries server, TableName table, List<Version.Blocks> parts, Instant since) {
        String wanted = parts.stream()
                .map(part -> "(%s, %s, %s)".formatted(Sql.literal(part.partition()), part.min(), part.max()))
                .distinct()
                .collect(joining(", ", "[", "]"));
        Query log = Query.of("""
                SELECT concat(part.1, '_', toString(part.2)) AS name, max(event_type = 'MergeParts' AND first = part.2 AND last = part.3) AS merged,
                       maxIf(toUnixTimestamp64Milli(event_time_microseconds), event_type = 'NewPart') AS inserted
                FROM (SELECT event_type, event_time_microseconds, partition_id,
                             toInt64OrZero(splitByChar('_', part_name)[2]) AS first, toInt64OrZero(splitByChar('_', part_name)[3]) AS last
                      FROM $table WHERE %s
                          AND error = 0 AND event_type IN ('NewPart', 'MergeParts') AND %s)
                ARRAY JOIN arrayFilter(x -> x.1 = partition_id AND x.2 <= first AND x.3 >= last, %s) AS part GROUP BY name""".formatted(LogTime.since(since), Replicas.is("table", table), wanted));
        return new LoggedMerges(server.logged("part_log", log).stream()
                .collect(toMap(row -> row.text("name"), row -> row, (one, other) -> one)));
    }

    /** Whether all of the part's rows were there at that time. */
    boolean hadItsRows(Version.Blocks part, Instant at) {
        Row row = byPart.get(part.partition() + "_" + part.min());
        if (row != null && row.flag("merged")) {
            return row.instant("inserted").isBefore(at);
        }
        return part.isListed() && part.modified().plusSeconds(1).isBefore(at);
    }
}
