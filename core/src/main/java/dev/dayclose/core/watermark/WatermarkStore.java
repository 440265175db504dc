package dev.dayclose.core.watermark;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.state.StateReader;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.state.StateTable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Stores write watermarks: a row for each subtask, a row for each day that a pipeline wrote lately, and a row each for
 * {@code close} and {@code retire}. Those two never replace a subtask's row, so neither can hide a live pipeline.
 *
 * <p>A submission's rows replace those of the one before. When a subtask finds that another submission has published
 * since it started, both are live: the same insert then keeps the rows of both under keys of their own.
 */
public record WatermarkStore(StateStore store) {
    private static final StateTable TABLE = new StateTable("dayclose_watermarks", 1, """
            detail String,
            pipeline String,
            kind LowCardinality(String),
            item Int32,
            version UInt64,
            seen DateTime64(3, 'UTC'),
            run String,
            parallelism UInt32,
            phase LowCardinality(String),
            backfill Bool,
            watermark Nullable(DateTime64(3, 'UTC')),
            reached Nullable(DateTime64(3, 'UTC')),
            flink_watermarks Bool""", """
            ORDER BY (detail, pipeline, kind, item)
            TTL toDateTime(seen) + INTERVAL 400 DAY WHERE kind = 'day'""");

    public static final List<StateTable> TABLES = List.of(TABLE);

    /** Keeps the bound list of days within the server's limit on a URL parameter. */
    private static final int DAYS_PER_INSERT = 2000;

    /** The last instant that DateTime64 holds. */
    private static final long LATEST_MILLIS =
            Instant.parse("2299-12-31T23:59:59Z").toEpochMilli();

    /** Each entry is an epoch day, or the kind of one of the subtask's own rows. */
    private static final String PUBLICATION = """
            (detail, pipeline, kind, item, version, seen, run, parallelism, phase, backfill, watermark, reached,
             flink_watermarks)
            SELECT {detail:String}, {pipeline:String}, if(day IS NULL, entry, 'day'), ifNull(day, {index:Int32}),
                   {version:UInt64}, now64(3), {run:String}, {parallelism:UInt32}, {phase:String}, {backfill:Bool},
                   if(mistake = 0, %1$s, fromUnixTimestamp64Milli(toInt64OrZero({times:Array(String)}[mistake]), 'UTC')),
                   %2$s, {flink:Bool}
            FROM (SELECT arrayJoin({entries:Array(String)}) AS entry, toInt32OrNull(entry) AS day,
                         indexOf({mistakes:Array(String)}, entry) AS mistake)
            WHERE entry != concat({kept:String}, {run:String}) OR %4$s
            UNION ALL
            SELECT detail, pipeline, concat({kept:String}, run), item, version, seen, run, parallelism, toString(phase),
                   backfill, watermark, reached, flink_watermarks
            FROM %3$s AND kind = 'subtask' AND run != {run:String} AND version >= {start:UInt64} AND %4$s""";

    /** A submission that stops while its successor starts is no second sink. */
    private static final String NAME_IS_SHARED = """
            (SELECT count() > 0 FROM %s AND (kind = concat({kept:String}, {run:String})
                OR (kind = 'subtask' AND run != {run:String} AND version >= {start:UInt64}
                    AND phase != 'stopped' AND {phase:String} != 'stopped')))""";

    public Watermarks read(StateReader reader) {
        return new Watermarks(
                reader.read(TABLE, Entry.COLUMNS).stream().map(Entry::of).toList());
    }

    /** Publishes a subtask's progress, capped at the server's clock. Repeating it with the same version is harmless. */
    public void publish(Subtask subtask, Progress progress, long version) {
        List<String> days = progress.days().stream()
                .map(day -> Long.toString(day.toEpochDay()))
                .toList();
        String stored = store.nameOf(TABLE).sql() + " WHERE detail = {detail:String} AND pipeline = {pipeline:String}";
        String text =
                PUBLICATION.formatted(capped("watermark"), capped("reached"), stored, NAME_IS_SHARED.formatted(stored));
        List<Map.Entry<Mistake.Kind, Instant>> found =
                List.copyOf(progress.mistakes().entrySet());
        List<String> mistakes =
                found.stream().map(mistake -> mistake.getKey().label()).toList();
        List<String> times = found.stream()
                .map(mistake -> Long.toString(Math.min(millis(mistake.getValue()), LATEST_MILLIS)))
                .toList();
        int from = 0;
        do {
            int to = Math.min(from + DAYS_PER_INSERT, days.size());
            // The subtask's own rows go last, so that they never get ahead of its days.
            List<String> entries = new ArrayList<>(days.subList(from, to));
            if (to == days.size()) {
                entries.addAll(mistakes);
                entries.addAll(List.of(Entry.SUBTASK, Entry.SUBTASK_OF + subtask.run()));
            }
            store.insert(
                    TABLE,
                    Query.of(text)
                            .bind("pipeline", subtask.pipeline())
                            .bind("index", subtask.index())
                            .bind("version", version)
                            .bind("run", subtask.run())
                            .bind("parallelism", subtask.parallelism())
                            .bind("phase", progress.phase().label())
                            .bind("backfill", subtask.backfill() ? 1 : 0)
                            .bind("watermark", millis(progress.watermark()))
                            .bind("reached", millis(progress.reached()))
                            .bind("flink", progress.basis() == Progress.Basis.FLINK_WATERMARKS ? 1 : 0)
                            .bind("start", subtask.startVersion())
                            .bind("kept", Entry.SUBTASK_OF)
                            .bind("mistakes", mistakes)
                            .bind("times", times)
                            .bind("entries", entries));
            from = to;
        } while (from < days.size());
    }

    /** Publishes a finished pipeline by hand, capped at the server's clock. A later call replaces an earlier one. */
    public void close(String pipeline, Instant through) {
        close(pipeline, through, read(store));
    }

    /** The same, judged by what all replicas hold and not by the node that answers. */
    public void close(String pipeline, Instant through, Watermarks current) {
        if (pipeline.isBlank()) {
            throw new ConfigurationException("The pipeline's name is empty. Give it a name, such as manual.");
        }
        if (current.find(pipeline).filter(found -> found.pipeline().holdsDays()).isPresent()) {
            throw new ConfigurationException("Pipeline " + pipeline + " is a guarded sink that has not finished, and"
                    + " it publishes its own write watermark. Close under another name, or if it is gone for good,"
                    + " first run: dayclose retire --pipeline " + Watermarks.shellWord(pipeline));
        }
        mark(pipeline, Entry.CLOSE, through, current);
    }

    /** Stops a pipeline from holding days open, until it publishes again. */
    public void retire(String pipeline, Watermarks current) {
        if (current.find(pipeline).isEmpty()) {
            throw new ConfigurationException("No pipeline named " + pipeline + " has written " + store.detail() + ". "
                    + (current.isEmpty()
                            ? "It has no pipelines at all; check the table and the state database."
                            : "Its pipelines are: "
                                    + current.pipelines().stream()
                                            .map(Pipeline::name)
                                            .collect(joining(", ")) + "."));
        }
        mark(pipeline, Entry.RETIRE, null, current);
    }

    private void mark(String pipeline, String kind, @Nullable Instant watermark, Watermarks current) {
        store.insert(
                TABLE,
                Query.of("""
                (detail, pipeline, kind, version, seen, watermark)
                SELECT {detail:String}, {pipeline:String}, {kind:String},
                       greatest(toUnixTimestamp64Micro(now64(6)), {least:Int64}), now64(3), %s""".formatted(capped("watermark")))
                        .bind("pipeline", pipeline)
                        .bind("kind", kind)
                        .bind("least", current.version(pipeline) + 1)
                        .bind("watermark", millis(watermark)));
    }

    private static String capped(String parameter) {
        return """
                if({%1$s:Int64} < 0, NULL,
                   fromUnixTimestamp64Milli(least({%1$s:Int64}, toUnixTimestamp64Milli(now64(3))), 'UTC'))""".formatted(parameter);
    }

    private static long millis(@Nullable Instant instant) {
        return instant == null ? -1 : Math.max(0, instant.toEpochMilli());
    }
}
