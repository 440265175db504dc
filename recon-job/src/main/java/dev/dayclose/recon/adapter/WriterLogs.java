package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.core.time.Days;
import dev.dayclose.engine.reason.DriftEvidence;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.compare.ReportSql;
import dev.dayclose.recon.schema.Feed;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.server.SystemParts;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Searches the query log, the part log and the mutations for writes that reached a report without passing its detail tables. */
record WriterLogs(JobClient session, EvidenceQueries server, Target target) {
    private static final int DEDUPLICATED = 389;

    Optional<Reason> otherWriter(ReportSql sql, Segment segment, Instant endedAfter, Instant beganBefore) {
        return statement(sql.report(), endedAfter, beganBefore)
                .or(() -> partsWithoutDetail(sql, segment, endedAfter, beganBefore).stream()
                        .filter(row -> !row.flag("retried"))
                        .findFirst()
                        .map(row -> DriftEvidence.LOGGED_PART.with(
                                row.text("id"),
                                sql.report().name(),
                                row.instant("written"),
                                sql.detail().name())));
    }

    /** A mutation by someone else that sets a compared column, unless its condition on the time rules the segment out. */
    Optional<Reason> edit(Report report, Segment segment, Instant since) {
        Feed feed = report.firstFeed();
        MutationEffect effect = new MutationEffect(server, feed.source(), List.of());
        DetailDays days = Segment.daysOf(feed.source().info(), List.of(segment));
        Predicate<String> isCompared = name ->
                report.table().column(name).isPresent() && !report.notCompared().contains(name);
        return ListedMutations.read(server, report.name()).entries().stream()
                .filter(each ->
                        !each.isOwn() && each.isSince(since) && each.assigned().anyMatch(isCompared))
                .filter(each -> each.conditions().stream()
                        .flatMap(condition -> feed.inTermsOfTime(condition.sql()).stream())
                        .noneMatch(
                                condition -> !days.days().isEmpty() && effect.neverHolds(Tokens.of(condition), days)))
                .findFirst()
                .map(each -> DriftEvidence.REPORT_EDITED.with(each.id(), report.name(), each.created()));
    }

    /**
     * When an insert into the report last fired a view that is gone. The log does not say which table that view wrote. But if the insert
     * reached no other tables than the present views do, it was one of those.
     */
    Optional<Instant> lastUseOfADroppedView(TableName report, Instant since) {
        // The log quotes some names, and not in the same way on every version.
        Function<TableName, String> plain = table -> table.database() + "." + table.table();
        Query logged = Query.of("""
                WITH arrayMap(name -> replaceAll(name, '`', ''), tables) AS reached, arrayMap(name -> replaceAll(name, '`', ''), views) AS fired
                SELECT toUnixTimestamp64Milli(event_time_microseconds) AS ended FROM $table
                WHERE %s AND type = 'QueryFinish'
                  AND query_kind IN ('Insert', 'AsyncInsertFlush') AND has(reached, {report:String})
                  AND arrayExists(view -> view NOT IN (SELECT concat(database, '.', name) FROM system.tables), fired)
                  AND arrayAll(name -> has({known:Array(String)}, name) OR has(fired, name) OR match(name, '^(_table_function|system)[.]'), reached)
                ORDER BY ended DESC LIMIT 1""".formatted(LogTime.since(since)))
                .bind("report", plain.apply(report))
                .bind("known", target.written().stream().map(plain).toList());
        return server.logged("query_log", logged).stream()
                .map(row -> row.instant("ended"))
                .max(Comparator.naturalOrder());
    }

    boolean retried(ReportSql sql, Segment segment, Instant since) {
        return partsWithoutDetail(
                        sql,
                        segment,
                        since,
                        Days.LAST.atStartOfDay(ZoneId.of("UTC")).toInstant())
                .stream()
                .anyMatch(row -> row.flag("retried"));
    }

    /** An asynchronous insert is logged with no written rows, and an inner table is written by its view's name. */
    private Optional<Reason> statement(Report report, Instant endedAfter, Instant beganBefore) {
        Set<TableName> tables = report.steps().stream()
                .flatMap(step -> Stream.of(step.target().name(), step.view().name()))
                .collect(toCollection(HashSet::new));
        tables.addAll(Fronts.read(session).of(tables));
        String into = tables.stream()
                .map(name -> Pattern.quote(name.table()))
                .collect(joining("|", "(?i)INTO\\s+(TABLE\\s+)?(\\S+\\.)?[`\"]?(", ")([`\"\\s(]|$)"));
        Query logged = Query.of("""
                SELECT user, toInt64(event_time) * 1000 AS ended FROM $table
                WHERE event_date BETWEEN toDate(toDateTime(intDiv({after:Int64}, 1000))) AND toDate(toDateTime({before:Int64})) + 1
                    AND event_time >= toDateTime(intDiv({after:Int64}, 1000)) AND toUnixTimestamp64Milli(event_time_microseconds) > {after:Int64} AND query_start_time < {before:Int64}
                    AND type = 'QueryFinish' AND hasAny(tables, {names:Array(String)}) AND NOT startsWith(query_id, {own:String}) AND %s
                    AND if(query_kind IN ('Insert', 'AsyncInsertFlush'),
                        match(query, {into:String}) OR (notEmpty(views) AND NOT hasAny(tables, {details:Array(String)})),
                        query_kind = 'Alter' AND match(query, '(?i)(ATTACH|REPLACE) PARTITION .* FROM |MOVE PARTITION .* TO TABLE ') AND position(query, 'dayclose_') = 0
                            AND match(query, {altered:String}))
                LIMIT 1""".formatted(report.isSpread() ? "is_initial_query" : "1"))
                .bind("after", Math.max(0, endedAfter.toEpochMilli()))
                .bind("before", beganBefore.getEpochSecond())
                .bind("names", tables.stream().map(TableName::toString).toList())
                .bind(
                        "details",
                        report.sources().stream()
                                .map(detail -> detail.name().toString())
                                .toList())
                .bind("own", JobClient.QUERY_ID_PREFIX)
                .bind("into", into)
                .bind(
                        "altered",
                        "(?i)TABLE\\s+(\\S+\\.)?[`\"]?"
                                + Pattern.quote(report.name().table()) + "[`\"]?(\\s+(ATTACH|REPLACE)|\\s*;?\\s*$)");
        return server.logged("query_log", logged).stream()
                .findFirst()
                .map(row -> DriftEvidence.LOGGED_INSERT.with(
                        row.text("user"),
                        row.instant("ended"),
                        report.name(),
                        report.firstFeed().source().name()));
    }

    /**
     * The queries that added a part or a lightweight update to the segment's partitions, and none to a detail table, by whatever route and under whatever
     * name the report then had. Where statements reach a shard through a database's queue, they have other ids there.
     */
    private List<Row> partsWithoutDetail(ReportSql sql, Segment segment, Instant after, Instant before) {
        Report report = sql.report();
        if (target.topology().sharesStatements() || report.isSpread()) {
            return List.of();
        }
        Function<TableName, String> is = table -> sql.identities(table).isEmpty()
                ? Replicas.is("table", table)
                : "toString(table_uuid) IN " + Sql.array(sql.identities(table));
        return server.logged(
                "part_log",
                Query.of("""
                WITH %s AND %s AND error = 0 AND rows > 0 AND toUnixTimestamp64Milli(event_time_microseconds) > {after:Int64} AND event_time < {before:Int64} AS of_report, (%s) AS of_detail
                SELECT query_id AS id, toInt64(max(event_time)) * 1000 AS written, max(of_detail AND error = %s) AS retried FROM $table
                WHERE event_date BETWEEN toDate(toDateTime(intDiv({after:Int64}, 1000))) - 1 AND toDate(toDateTime({before:Int64})) + 1
                    AND event_type = 'NewPart' AND (of_report OR of_detail) AND query_id != '' AND NOT startsWith(query_id, {own:String})
                GROUP BY query_id HAVING max(of_report) AND NOT max(of_detail AND error = 0) LIMIT 1 BY retried""".formatted(
                                        is.apply(report.name()),
                                        segment.partitions().isEmpty()
                                                ? "1"
                                                : SystemParts.PARTITION + " IN " + Sql.array(segment.partitions()),
                                        report.sources().stream()
                                                .map(detail -> is.apply(detail.name()))
                                                .collect(joining(" OR ")),
                                        DEDUPLICATED))
                        .bind("after", Math.max(0, after.toEpochMilli()))
                        .bind("before", before.getEpochSecond())
                        .bind("own", JobClient.QUERY_ID_PREFIX));
    }
}
