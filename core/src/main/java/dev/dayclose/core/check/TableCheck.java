package dev.dayclose.core.check;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.catalog.View;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Checks the detail table and every report down the cascade: their engines, own settings and windows. */
final class TableCheck {
    private static final long ADVISED_BLOCKS = 10_000;
    private static final long ADVISED_SECONDS = 3600;

    private final Statements server;
    private final Catalog catalog;
    private final String user;
    private final List<Finding> findings = new ArrayList<>();
    private final List<Window> windows = new ArrayList<>();
    private final Map<String, Map<String, String>> defaults = new HashMap<>();

    TableCheck(Statements server, Catalog catalog, String user) {
        this.server = server;
        this.catalog = catalog;
        this.user = Sql.display(user);
    }

    static Optional<Finding> engine(Table detail) {
        if (detail.engine().endsWith("MergeTree")) {
            return Optional.empty();
        }
        String why = detail.engine().equals("Buffer")
                ? "It acknowledges rows that are only in memory and regroups them, so a retry is never"
                        + " deduplicated and a write watermark would be false."
                : "Only the MergeTree family deduplicates a retry.";
        return Optional.of(Finding.violation(
                Code.TABLE_ENGINE,
                detail.name() + " is a " + detail.engine() + " table. " + why
                        + " Insert into the MergeTree table that holds the rows, and name that one."));
    }

    List<Finding> run(Table detail) {
        Optional<Map<String, String>> settings = settings(detail);
        settings.or(detail::settings)
                .map(all -> all.getOrDefault("async_insert", "0"))
                .filter(value -> !InsertSetting.ASYNC_INSERT.accepts(value))
                .ifPresent(value -> findings.add(InsertSetting.ASYNC_INSERT.violation(
                        "The table " + detail.name() + ", whose own setting beats the insert's,",
                        value,
                        "Run: ALTER TABLE " + detail.name() + " MODIFY SETTING async_insert = 0")));
        Window source = settings.map(all -> Window.of(detail, all)).orElse(null);
        reportsOf(detail.name(), detail, source, new HashSet<>(Set.of(detail.name())));
        if (source != null) {
            window(source, source);
        }
        return findings;
    }

    /** The windows that {@link #run} could read. */
    List<Window> windows() {
        return windows;
    }

    private void reportsOf(TableName table, Table detail, @Nullable Window detailWindow, Set<TableName> seen) {
        for (View view : catalog.viewsOn(table)) {
            TableName target = view.target();
            Optional<Table> found = target == null ? Optional.empty() : catalog.table(target);
            if (found.isEmpty()) {
                findings.add(Finding.unverified(
                        Code.VIEW_HIDDEN,
                        "Inserts into " + table + " fire " + view.name() + ", but this user cannot see "
                                + (target == null ? "what it writes" : "its target " + target)
                                + ", so that report may count a retry twice. Run: "
                                + (target == null ? catalog.grantToSee(view) : "GRANT SHOW TABLES ON " + target)
                                + " TO " + user));
            } else if (seen.add(found.get().name())) {
                report(found.get(), detail, detailWindow);
                reportsOf(found.get().name(), detail, detailWindow, seen);
            }
        }
    }

    private void report(Table report, Table detail, @Nullable Window detailWindow) {
        if (report.engine().endsWith("MergeTree")) {
            if (detail.isOnEveryReplica() && !report.isOnEveryReplica()) {
                findings.add(Finding.violation(
                        Code.REPORT_ENGINE,
                        "The report " + report.name() + " is a " + report.engine() + " table, but " + detail.name()
                                + " is replicated. Each replica's report gets only the inserts that reach that replica,"
                                + " and a retry that reaches another one is counted twice. Make it a Replicated"
                                + report.engine() + " table."));
            }
            settings(report).ifPresent(all -> window(Window.of(report, all), detailWindow));
        } else if (!report.engine().equals("Null")) {
            findings.add(Finding.violation(
                    Code.REPORT_ENGINE,
                    "The report " + report.name() + " is a " + report.engine() + " table, which keeps no window of its"
                            + " own, so a retry can be counted in it twice. Point the view at a MergeTree table."));
        }
    }

    private void window(Window window, @Nullable Window detail) {
        windows.add(window);
        long blocks = detail == null ? 0 : detail.blocks();
        long seconds = detail == null ? 0 : detail.seconds();
        if (window.blocks() == 0) {
            zero(
                    window,
                    window.blocksSetting(),
                    window.raiseBlocks(blocks > 0 ? blocks : leastOr(Window::blocks, ADVISED_BLOCKS)));
        } else if (detail != null && window.blocks() < blocks) {
            smaller(window, window.blocks() + " blocks", detail, Long.toString(blocks), window.raiseBlocks(blocks));
        }
        if (window.seconds() == 0) {
            zero(
                    window,
                    Window.SECONDS_SETTING,
                    window.raiseSeconds(
                            seconds > 0 && seconds < Long.MAX_VALUE
                                    ? seconds
                                    : leastOr(Window::seconds, ADVISED_SECONDS)));
        } else if (detail != null && window.seconds() < seconds) {
            boolean endless = seconds == Long.MAX_VALUE;
            smaller(
                    window,
                    "blocks for " + window.seconds() + " seconds",
                    detail,
                    endless ? "them without a time limit" : "them for " + seconds,
                    endless ? "Make both tables replicated, or neither." : window.raiseSeconds(seconds));
        }
    }

    /** Advising more than the reports remember would trade one finding for another. */
    private long leastOr(Function<Window, Long> size, long fallback) {
        return windows.stream()
                .map(size)
                .filter(value -> value > 0 && value < Long.MAX_VALUE)
                .min(Comparator.naturalOrder())
                .orElse(fallback);
    }

    private void zero(Window window, String setting, String fix) {
        findings.add(Finding.violation(
                Code.WINDOW_ZERO,
                window.table() + " has " + setting + " = 0, so it takes every retry for new rows. " + fix));
    }

    private void smaller(Window report, String reports, Window detail, String details, String fix) {
        findings.add(Finding.violation(
                Code.WINDOW_SMALLER,
                report.table() + " remembers " + reports + ", but " + detail.table() + " remembers " + details
                        + ". A retry that " + detail.table() + " drops can still be counted in " + report.table() + ". "
                        + fix));
    }

    /** The server's defaults under the table's own settings; empty, with a finding, if either is hidden. */
    private Optional<Map<String, String>> settings(Table table) {
        String source =
                table.isOnEveryReplica() ? "system.replicated_merge_tree_settings" : "system.merge_tree_settings";
        Optional<Map<String, String>> own = table.settings();
        if (own.isEmpty()) {
            return hidden(
                    table,
                    "the server hides its definition",
                    "Run: GRANT CREATE TABLE ON " + table.name() + " TO " + user);
        }
        try {
            Map<String, String> settings = new HashMap<>(defaults.computeIfAbsent(source, this::readDefaults));
            settings.putAll(own.get());
            return Optional.of(settings);
        } catch (ClickHouseException e) {
            e.throwIfTransient();
            return hidden(
                    table,
                    source + " cannot be read (Code " + e.code() + ")",
                    "Run: GRANT SELECT ON " + source + " TO " + user);
        }
    }

    private Map<String, String> readDefaults(String source) {
        return server
                .query(
                        Query.of(
                                "SELECT name, value FROM " + source
                                        + " WHERE name LIKE '%deduplication_window%' OR name IN ('async_insert', 'old_parts_lifetime')"))
                .stream()
                .collect(Collectors.toMap(row -> row.text("name"), row -> row.text("value")));
    }

    private Optional<Map<String, String>> hidden(Table table, String why, String fix) {
        findings.add(Finding.unverified(
                Code.TABLE_SETTINGS_HIDDEN,
                "The settings of " + table.name() + " are unknown, because " + why + ". A small window or its own"
                        + " async_insert would let a retry count twice. " + fix));
        return Optional.empty();
    }
}
