package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.TimeColumn;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.core.time.Days;
import dev.dayclose.engine.reason.DriftEvidence;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.segment.Ttl;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** When TTL starts to remove the rows of a table, as a function of their event time. */
public final class Lifetime {
    private final List<String> rules = new ArrayList<>();
    private final List<String> conditionalRules = new ArrayList<>();
    private final TimeColumn time;
    private final boolean hidden;
    private @Nullable Reason unknown;

    private Lifetime(
            Table table,
            Map<String, String> timeColumns,
            Predicate<String> columnMatters,
            TimeColumn time,
            Predicate<Tokens> isUnread) {
        this.time = time;
        this.hidden = table.engineClause().isEmpty();
        for (Tokens whole : rules(table, columnMatters)) {
            boolean conditional = whole.find("WHERE") >= 0;
            if (conditional && isUnread.test(whole.from(whole.find("WHERE") + 1))) {
                continue;
            }
            Tokens rule = whole.until("DELETE", "WHERE", "GROUP", "SET");
            Map<String, String> values = new HashMap<>(timeColumns);
            for (String name : table.columnsIn(rule)) {
                if (!values.containsKey(name)) {
                    estimate(table, table.column(name).orElseThrow(), timeColumns, rule)
                            .ifPresent(value -> values.put(name, value));
                }
            }
            if (values.keySet().containsAll(table.columnsIn(rule))) {
                (conditional ? conditionalRules : rules).add(rule.substitute(values));
            }
        }
    }

    /** The earliest likely value of another column of a TTL. Unless its default vouches for that, expiry is unknown too. */
    private Optional<String> estimate(Table table, Column column, Map<String, String> timeColumns, Tokens rule) {
        Tokens definition = Tokens.of(column.definition());
        Set<String> read = table.columnsIn(definition);
        if (!read.isEmpty() && timeColumns.keySet().containsAll(read)) {
            return Optional.of(definition.substitute(timeColumns));
        }
        // The time of the insert is no earlier than that of the event.
        if (!column.defaultExpression().matches("(now|now64|today)\\([^()]*\\)")) {
            unknown = DriftEvidence.TTL_UNKNOWN.with(table.name(), Sql.display(column.name()));
        }
        // A column that is the whole rule holds the time of expiry itself, which says nothing about the event's.
        return column.baseType().startsWith("Date") && rule.find("+") >= 0
                ? Optional.of(TimeColumn.readings(column, time.zone()).get(0).at("dayclose_second"))
                : Optional.empty();
    }

    /** A TTL on one column counts only if a view reads that column. Nor does a rule count whose rows every view filters out. */
    public static Lifetime ofDetail(Statements server, DetailTable detail, Report report) {
        Set<String> read = report.feeds().stream()
                .filter(feed -> feed.source().equals(detail))
                .flatMap(feed -> feed.readColumns().stream())
                .map(Column::name)
                .collect(toSet());
        return new Lifetime(
                detail.table(),
                detail.timeColumns(),
                read::contains,
                detail.axis().time(),
                condition -> report.feeds().stream()
                        .filter(feed -> feed.source().equals(detail))
                        .allMatch(feed -> new UnreadRows(server, feed).includeAll(condition)));
    }

    public static Lifetime ofReport(Report report) {
        Feed feed = report.firstFeed();
        return new Lifetime(
                report.table(),
                feed.timeColumns(),
                name -> true,
                feed.source().axis().time(),
                condition -> false);
    }

    /** The TTL rules that delete, roll up or blank. Those that move or recompress lose nothing. */
    private static List<Tokens> rules(Table table, Predicate<String> columnMatters) {
        List<Tokens> rules = new ArrayList<>();
        boolean afterGroupBy = false;
        for (Tokens rule : table.ttlRules()) {
            Tokens when = rule.until("DELETE", "WHERE", "GROUP", "TO", "RECOMPRESS", "SET");
            boolean keeps =
                    rule.at(when.size()).is("TO") || rule.at(when.size()).is("RECOMPRESS");
            // Commas also part the keys and assignments of a GROUP BY rule.
            boolean isRule = !afterGroupBy || (when.find("=") < 0 && when.find("+") >= 0);
            if (isRule && !keeps && !removesOnlyTombstones(table, rule)) {
                rules.add(rule);
            }
            afterGroupBy |= rule.find("GROUP", "BY") >= 0;
        }
        for (Tokens column : table.declarations()) {
            if (column.find("TTL") > 0 && columnMatters.test(column.at(0).value())) {
                rules.add(column.from(column.find("TTL") + 1).until("SETTINGS"));
            }
        }
        return rules;
    }

    /** FINAL does not show the rows that a ReplacingMergeTree's second argument marks as deleted. */
    private static boolean removesOnlyTombstones(Table table, Tokens rule) {
        List<Tokens> arguments = Tokens.of(EngineClause.arguments(table)).split();
        return table.family().equals("ReplacingMergeTree")
                && arguments.size() == 2
                && rule.find("WHERE") >= 0
                && rule.from(rule.find("WHERE") + 1)
                        .sql()
                        .matches(Pattern.quote(arguments.get(1).sql()) + "( = 1| = true)?");
    }

    /** For each of these days, when its first row may be removed. */
    public Ttl ttl(Statements server, Set<LocalDate> wanted) {
        return new Ttl(hidden, expiries(server, rules, wanted), expiries(server, conditionalRules, wanted), unknown);
    }

    private Map<LocalDate, Instant> expiries(Statements server, List<String> among, Set<LocalDate> wanted) {
        Map<LocalDate, Instant> expiries = new HashMap<>();
        if (among.isEmpty() || wanted.isEmpty()) {
            return expiries;
        }
        String earliest = among.stream()
                .map(rule -> "toInt64(toDateTime64(" + time.evaluate(rule, "dayclose_second") + ", 0))")
                .collect(joining(", ", "arrayMin([", "])"));
        Days days = new Days(time.zone());
        List<Long> seconds = wanted.stream().map(day -> days.startSecond(day)).toList();
        server.query(Query.of(
                        "SELECT dayclose_second * 1000 AS event, %s * 1000 AS expires FROM (SELECT toInt64(arrayJoin(%s)) AS dayclose_second)"
                                .formatted(earliest, seconds)))
                .forEach(row -> expiries.put(days.dayOf(row.instant("event")), row.instant("expires")));
        return expiries;
    }
}
