package dev.dayclose.recon.store;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Labelled;
import dev.dayclose.core.state.StateTable;
import dev.dayclose.engine.port.RunHistory;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.state.HistoryEntry;
import dev.dayclose.recon.server.Access;
import dev.dayclose.recon.server.ServerTime;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Each run's signs of life and results, kept for 400 days. */
public final class ClickHouseHistory implements RunHistory, AutoCloseable {
    static final StateTable RESULTS = new StateTable(
            "dayclose_history", 1, """
            detail String,
            report String,
            day Date32,
            run String,
            at DateTime('UTC'),
            outcome LowCardinality(String),
            exit_code UInt8,
            reason String,
            drifted_keys UInt64,
            totals_before Map(String, String),
            totals_after Map(String, String),
            seconds Float64,
            drift String,
            version UInt64""", "ORDER BY (detail, report, day, run)\nTTL at + INTERVAL 400 DAY");

    static final StateTable RUNS =
            new StateTable("dayclose_runs", 1, """
            detail String,
            run String,
            at DateTime('UTC'),
            alive_until DateTime('UTC'),
            all_days Bool,
            exit_code Nullable(UInt8),
            seconds Float64,
            version UInt64""", "ORDER BY (detail, run)\nTTL at + INTERVAL 400 DAY");

    /** A run's last row outranks every heartbeat, even a late one. */
    private static final long ENDED = Long.MAX_VALUE;

    private static final int BEATS_PER_PROMISE = 5;
    private static final Logger LOG = LoggerFactory.getLogger(ClickHouseHistory.class);

    private final StoredRows stored;
    private final StateTables tables;
    private final Access access;
    private final ServerTime clock;
    private final String run;
    private final StateTables forHeartbeats;
    private final Duration promise;
    private @Nullable ScheduledExecutorService heartbeat;

    /** Each sign of life promises the next within the given time. It is written by another thread, through tables with a connection of their own. */
    public ClickHouseHistory(
            StoredRows stored, StateTables forHeartbeats, ServerTime clock, Access access, Duration promise) {
        this.forHeartbeats = forHeartbeats;
        this.promise = promise;
        this.stored = stored;
        this.tables = stored.named().own();
        this.access = access;
        this.clock = clock;
        this.run = access.run();
    }

    @Override
    public void add(Collection<HistoryEntry> entries) {
        tables.write(RESULTS, entries, this::row);
        new CauseStore(stored, clock)
                .write(entries.stream().map(HistoryEntry::result).toList());
    }

    private ObjectNode row(HistoryEntry entry) {
        DayResult result = entry.result();
        Map<String, BigDecimal> before =
                Drift.add(result.drift().truth(), result.drift().excess());
        return Json.object()
                .put("report", result.report().toString())
                .put("day", result.day().toString())
                .put("run", run)
                .put("at", clock.now().getEpochSecond())
                .put("outcome", result.outcome().label())
                .put("exit_code", result.exitCode())
                .put("reason", Objects.toString(result.reason(), ""))
                .put("drifted_keys", result.drift().keys())
                .putPOJO("totals_before", Drift.texts(before))
                .putPOJO(
                        "totals_after",
                        Drift.texts(result.isRebuilt() ? result.drift().truth() : before))
                .put("seconds", entry.took().toMillis() / 1000.0)
                .put("drift", Json.text(ComparisonJson.write(result.drift())))
                .put("version", clock.version());
    }

    @Override
    public List<DayResult> latest() {
        String rest = "ORDER BY version DESC LIMIT 1 BY report, day, outcome = 'unchanged'";
        Set<Row> rows = stored.aboutReports(RESULTS, "report, day, outcome, exit_code, reason, drift, version", rest)
                .keySet();
        BiFunction<Row, Drift, Optional<Cause>> causes = new CauseStore(stored, clock).read();
        Map<DayResult, DayResult> latest = new TreeMap<>(DayResult.ORDER);
        Consumer<Row> take = row -> {
            DayResult result = result(row, causes);
            latest.merge(result, result, (before, same) -> before.isRebuilt() ? before : result);
        };
        StateTables.newest(
                        rows.stream()
                                .filter(row -> !row.text("outcome").equals("unchanged"))
                                .toList(),
                        "report",
                        "day")
                .forEach(take);
        StateTables.newest(rows, "report", "day").forEach(take);
        return List.copyOf(latest.values());
    }

    private DayResult result(Row row, BiFunction<Row, Drift, Optional<Cause>> causes) {
        Drift drift = tables.parse(RESULTS, row.text("drift"), ComparisonJson::drift);
        return new DayResult(
                Json.table(row.text("report")),
                row.date("day"),
                Labelled.of(Outcome.class, row.text("outcome")),
                drift,
                row.text("reason").isEmpty() ? null : new Reason.Quoted(row.text("reason")),
                causes.apply(row, drift).orElse(null),
                List.of(),
                (int) row.number("exit_code"));
    }

    /** The first sign of life is written before this returns. */
    @Override
    public void keepAlive() {
        if (heartbeat == null) {
            beat();
            heartbeat = Executors.newSingleThreadScheduledExecutor(task -> {
                Thread thread = new Thread(task, "dayclose-heartbeat");
                thread.setDaemon(true);
                return thread;
            });
            long millis = promise.dividedBy(BEATS_PER_PROMISE).toMillis();
            Future<?> unused =
                    heartbeat.scheduleWithFixedDelay(this::beatOrWarn, millis, millis, TimeUnit.MILLISECONDS);
        }
    }

    @Override
    public String run() {
        return run;
    }

    @Override
    public String newId() {
        return access.newId();
    }

    @Override
    public void close() {
        if (heartbeat != null) {
            heartbeat.shutdownNow();
        }
    }

    private void beatOrWarn() {
        try {
            beat();
        } catch (ClickHouseException e) {
            LOG.warn("A heartbeat was not written: {}", e.getMessage());
        }
    }

    private void beat() {
        forHeartbeats.write(RUNS, runRow(clock.now().plus(promise).getEpochSecond() + 1, clock.version()));
    }

    private ObjectNode runRow(long aliveUntil, long version) {
        return Json.object()
                .put("run", run)
                .put("at", clock.now().getEpochSecond())
                .put("alive_until", aliveUntil)
                .put("version", version);
    }

    @Override
    public void end(Instant started, Coverage coverage, int exitCode) {
        tables.write(
                RUNS,
                runRow(0, ENDED)
                        .put("all_days", coverage == Coverage.ALL_DAYS)
                        .put("exit_code", exitCode)
                        .put("seconds", Duration.between(started, clock.now()).toMillis() / 1000.0));
    }

    @Override
    public Map<String, Instant> aliveUntil() {
        // A run on another table may be repairing a report that both feed.
        List<Row> rows = stored.tables().stream()
                .flatMap(places ->
                        places.own().read(RUNS, "run, toInt64(alive_until) * 1000 AS millis, version").stream())
                .toList();
        return StateTables.newest(rows, "run").stream()
                .collect(Collectors.toMap(row -> row.text("run"), row -> row.instant("millis")));
    }

    @Override
    public Optional<Instant> lastSuccess() {
        return tables
                .read(RUNS, "toInt64(at) * 1000 AS millis", "AND all_days AND exit_code = 0 ORDER BY at DESC LIMIT 1")
                .stream()
                .map(row -> row.instant("millis"))
                .max(Comparator.naturalOrder());
    }
}
