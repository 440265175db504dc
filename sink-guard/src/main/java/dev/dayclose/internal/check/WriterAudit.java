package dev.dayclose.internal.check;

import dev.dayclose.internal.catalog.View;
import dev.dayclose.internal.client.ClickHouseException;
import dev.dayclose.internal.client.Row;
import dev.dayclose.internal.client.Statements;
import dev.dayclose.internal.sql.Query;
import dev.dayclose.internal.sql.Sql;
import dev.dayclose.internal.sql.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Finds the users whose inserts fired the detail table's views without the guard's two settings in the last day. */
final class WriterAudit {
    private WriterAudit() {}

    static List<Finding> run(Statements server, Subject subject, List<View> views) {
        if (views.isEmpty()) {
            return List.of();
        }
        Optional<List<Row>> rows = read(
                        server, "clusterAllReplicas({database:String}, system.query_log)", subject.table(), views)
                .or(() -> read(server, "system.query_log", subject.table(), views));
        if (rows.isEmpty()) {
            return List.of(Finding.warning(
                    Code.QUERY_LOG_HIDDEN,
                    "system.query_log is off or cannot be read, so other writers of " + subject.table()
                            + " were not audited. Turn it on, or run: GRANT SELECT ON system.query_log TO "
                            + Sql.display(subject.endpoint().user())));
        }
        return rows.get().stream()
                .map(row -> Finding.warning(
                        Code.UNGUARDED_WRITER,
                        "In the last 24 hours, " + row.number("inserts") + " of the inserts of user " + row.text("user")
                                + " into " + subject.table() + " had " + row.text("found") + ". A retry of such an"
                                + " insert can be counted twice. Run: ALTER USER " + Sql.display(row.text("user"))
                                + " MODIFY SETTING " + InsertSetting.VIEW_DEDUPLICATION.assignment() + ", "
                                + InsertSetting.ASYNC_INSERT.assignment()))
                .toList();
    }

    /** The log leaves out a value that equals the server's built-in default. Only a Replicated database is a cluster. */
    private static Optional<List<Row>> read(Statements server, String log, TableName table, List<View> views) {
        try {
            Map<String, String> defaults = server
                    .query(Query.of("SELECT name, `default` AS value FROM system.settings WHERE name IN "
                            + InsertSetting.keys()))
                    .stream()
                    .collect(Collectors.toMap(row -> row.text("name"), row -> row.text("value")));
            String key = InsertSetting.VIEW_DEDUPLICATION.key();
            return Optional.of(server.query(Query.of("""
                            WITH if(mapContains(Settings, {key:String}), Settings[{key:String}], {views_default:String})
                                     IN ('0', 'false') AS views_off,
                                 if(mapContains(Settings, 'async_insert'), Settings['async_insert'], {async_default:String})
                                     IN ('1', 'true') AS async_on
                            SELECT user, count() AS inserts,
                                   arrayStringConcat(arrayFilter(text -> text != '', [
                                       if(max(views_off), concat({key:String}, ' = 0'), ''),
                                       if(max(async_on), 'async_insert = 1', '')]), ' or ') AS found
                            FROM %s
                            WHERE event_date >= yesterday() - 1 AND event_time >= now() - INTERVAL 1 DAY
                              AND type = 'QueryFinish' AND query_kind = 'Insert' AND (views_off OR async_on)
                              AND hasAny(arrayMap(name -> replaceAll(name, '`', ''), views), {views:Array(String)})
                            GROUP BY user ORDER BY user""".formatted(log))
                    .bind("database", table.database())
                    .bind("key", key)
                    .bind("views_default", defaults.getOrDefault(key, "0"))
                    .bind("async_default", defaults.getOrDefault("async_insert", "0"))
                    .bind(
                            "views",
                            views.stream()
                                    .map(view -> view.name().database() + "."
                                            + view.name().table())
                                    .toList())));
        } catch (ClickHouseException e) {
            if (e.code() == ClickHouseException.NO_ANSWER) {
                throw e;
            }
            return Optional.empty();
        }
    }
}
