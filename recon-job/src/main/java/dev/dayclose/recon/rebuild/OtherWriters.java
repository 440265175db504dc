package dev.dayclose.recon.rebuild;

import dev.dayclose.internal.client.Row;
import dev.dayclose.internal.sql.Query;
import dev.dayclose.recon.compare.Subject;
import dev.dayclose.recon.parts.Part;
import dev.dayclose.recon.parts.Snapshot;
import dev.dayclose.recon.server.Session;
import dev.dayclose.recon.site.Site;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds inserts that reached a report without passing the detail table, as far as system.query_log shows them. */
final class OtherWriters {
    /** A query's end is logged a little after its part is written. */
    private static final Duration LOG_SLACK = Duration.ofSeconds(5);

    private final Site site;
    private final Subject subject;
    private @Nullable List<Row> inserts;

    OtherWriters(Site site, Subject subject) {
        this.site = site;
        this.subject = subject;
    }

    /** Why a rebuild might erase another writer's rows: one wrote since the piece began and was last right, and its parts are no older. */
    Optional<String> threat(Errand errand, Snapshot now) {
        Instant since = Instant.ofEpochMilli(Math.max(
                errand.piece().start().toEpochMilli(),
                errand.memory() == null ? 0 : errand.memory().verifiedAt()));
        Instant newestPart = now.anywhere(subject.stored(List.of(errand.piece()))).stream()
                .map(Part::modified)
                .max(Comparator.naturalOrder())
                .orElse(Instant.EPOCH);
        return inserts().stream()
                .filter(row -> row.instant("ended").isAfter(since)
                        && row.instant("began").isBefore(newestPart.plus(LOG_SLACK)))
                .findFirst()
                .map(row -> "User " + row.text("user") + " inserted into "
                        + subject.report().name() + " at "
                        + row.instant("ended").truncatedTo(ChronoUnit.SECONDS) + " without passing "
                        + subject.detail().name()
                        + ", and a rebuild would erase such rows. If they may go, pass --accept-other-writers.");
    }

    private List<Row> inserts() {
        if (inserts == null) {
            inserts = site.replicas()
                    .gatherLog(
                            "query_log",
                            Query.of("""
                            SELECT user, toInt64(min(query_start_time)) * 1000 AS began,
                                   toUnixTimestamp64Milli(max(event_time_microseconds)) AS ended
                            FROM $table
                            WHERE type = 'QueryFinish' AND query_kind = 'Insert' AND written_rows > 0
                              AND has(tables, {report:String}) AND NOT has(tables, {detail:String})
                              AND NOT startsWith(query_id, {own:String})
                              AND (notEmpty(views) OR match(query, {into:String}))
                            GROUP BY user, toStartOfHour(event_time)""")
                                    .bind("report", subject.report().name().toString())
                                    .bind("detail", subject.detail().name().toString())
                                    .bind("own", Session.QUERY_ID_PREFIX)
                                    .bind(
                                            "into",
                                            "(?i)INTO\\s+(TABLE\\s+)?(\\S+\\.)?[`\"]?"
                                                    + Pattern.quote(subject.report()
                                                            .name()
                                                            .table()) + "([`\"\\s(]|$)"));
        }
        return inserts;
    }
}
