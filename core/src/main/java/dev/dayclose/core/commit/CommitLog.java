package dev.dayclose.core.commit;

import dev.dayclose.core.client.SettingsClause;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.state.StateTable;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;

/**
 * Records which batches of one pipeline are about to be sent and which are committed. Each writer has one row for its
 * position, one for its latest attempt, and one for each day that it wrote. A row's version follows from the position
 * alone, so a repeated or delayed write cannot move it back. A submission has a row once it has checkpoints, one for
 * each failover, and one if it was restored, which names the submission that it continues.
 *
 * <p>The methods that describe an event only return its rows, so that one {@link #write} can take those of many.
 */
public final class CommitLog {
    /** How long a writer's rows are kept after its last commit. */
    public static final Duration RETENTION = Duration.ofDays(400);

    private static final StateTable TABLE =
            new StateTable("dayclose_commits", 1, """
            detail String,
            pipeline String,
            writer String,
            day Int32,
            run String,
            restored_from String,
            subtask UInt32,
            after_checkpoint Int64,
            sealed DateTime64(3, 'UTC'),
            committed UInt64,
            next_sent Nullable(DateTime64(3, 'UTC')),
            version UInt64""", """
            ORDER BY (detail, pipeline, writer, day)
            TTL toDateTime(sealed) + INTERVAL %d DAY""".formatted(RETENTION.toDays()));

    public static final List<StateTable> TABLES = List.of(TABLE);

    /** More than a batch has rows. */
    private static final long ATTEMPTS_PER_BATCH = 1 << 24;

    private final StateStore store;
    private final String pipeline;
    private final CaughtUpReader reader;

    public CommitLog(StateStore store, String pipeline) {
        this.store = store;
        this.pipeline = pipeline;
        this.reader = new CaughtUpReader(store, TABLE);
    }

    /**
     * Creates the table if it is missing, and fails unless this user may write it. The row belongs to no writer. It
     * puts an entry into the replication log, without which no replica can show that it has caught up.
     */
    public void prepare(Instant now) {
        write(committed(new Origin("", "", 0, 0, now), 0), Map.of());
    }

    /** Inserts the rows with these server settings. It is harmless to repeat. */
    public void write(List<LogRow> rows, Map<String, String> settings) {
        // A repeat must not be dropped as a retry, because the first copy may be on a lost replica.
        Map<String, String> all = new HashMap<>(settings);
        all.putAll(Map.of("insert_deduplication_token", UUID.randomUUID().toString(), "async_insert", "0"));
        store.insert(
                TABLE,
                Query.of("(" + LogRow.INSERTED + ") " + SettingsClause.of(all) + " VALUES "
                        + Sql.list(rows, LogRow::sql)));
    }

    /** This attempt is about to be sent, and so all batches before its own are committed. */
    public List<LogRow> sending(Origin origin, long batch, Attempt attempt, Collection<LocalDate> days) {
        List<LogRow> rows = new ArrayList<>();
        Origin described = new Origin(
                origin.writer(), attempt.stored(), origin.subtask(), origin.afterCheckpoint(), origin.sealedAt());
        rows.add(new LogRow(
                detail(),
                pipeline,
                described,
                LogRow.ATTEMPT,
                "",
                batch - 1,
                attempt.since(),
                batch * ATTEMPTS_PER_BATCH + attempt.number()));
        IntStream.concat(IntStream.of(LogRow.POSITION), days.stream().mapToInt(day -> (int) day.toEpochDay()))
                .forEach(day -> rows.add(
                        new LogRow(detail(), pipeline, origin, day, "", batch - 1, attempt.since(), 2 * batch - 1)));
        return rows;
    }

    public List<LogRow> committed(Origin origin, long batch) {
        return List.of(new LogRow(detail(), pipeline, origin, LogRow.POSITION, "", batch, null, 2 * batch));
    }

    /** A submission has checkpoints, so a restore of one can tell whether this is still its log. */
    public List<LogRow> began(String run, Instant now) {
        return link(run + "/began", run, run, now);
    }

    public List<LogRow> failedOver(String run, Instant now) {
        return link(run + History.FAILOVER + now.toEpochMilli(), run, run, now);
    }

    /** A submission continues from a checkpoint of an earlier one. */
    public List<LogRow> restored(String run, String earlierRun, Instant now) {
        return link(run, run, earlierRun, now);
    }

    /** The same, for one that records its commits in another state database. */
    public List<LogRow> moved(String run, String earlierRun, String database, Instant now) {
        return link(run + History.MOVED + database, run, earlierRun, now);
    }

    private List<LogRow> link(String key, String run, String earlierRun, Instant now) {
        return List.of(new LogRow(
                detail(), pipeline, new Origin(key, run, 0, 0, now), LogRow.POSITION, earlierRun, 0, null, 0));
    }

    /** Whether the submission began in this log, under any pipeline and table. Its batches do not count: a restore records them again. */
    public boolean knows(String run, Duration patience) {
        return !reader.read(select("writer = {key:String}").bind("key", run + "/began"), patience, row -> true)
                .rows()
                .isEmpty();
    }

    /** The row that says which submission this one continues, and since when. */
    public Optional<LogRow> restoreOf(String run, Duration patience) {
        return rows(reader.read(select("writer = {run:String}").bind("run", run), patience, row -> true)).stream()
                .findFirst();
    }

    /**
     * Waits up to {@code patience} for a replica that has caught up, unless one shows {@code enough} as committed. The
     * writer is found under any pipeline and table, since a savepoint may be restored under other names.
     */
    public Position position(String writer, long enough, Duration patience) {
        CaughtUpReader.Answer answer = reader.read(
                select("writer = {writer:String} AND day < 0").bind("writer", writer),
                patience,
                row -> row.number("committed") >= enough);
        Optional<LogRow> position = latest(answer, LogRow.POSITION);
        long committed = position.map(LogRow::committed).orElse(0L);
        // Release 0.2.0 recorded no attempts, and sent only whole batches.
        Optional<Attempt> next = latest(answer, LogRow.ATTEMPT)
                .filter(row -> row.committed() == committed)
                .map(row -> Attempt.parse(row.run(), Objects.requireNonNull(row.nextSent())))
                .or(() -> position.map(LogRow::nextSent).map(Attempt::whole));
        return new Position(committed, next, answer.caughtUp());
    }

    private static Optional<LogRow> latest(CaughtUpReader.Answer answer, int day) {
        return rows(answer).stream().filter(row -> row.day() == day).max(Comparator.comparingLong(LogRow::version));
    }

    /** Of all pipelines and tables. */
    public History since(Instant time, Duration patience) {
        Query query = select("""
            writer != '' AND day >= -1
            AND (toUnixTimestamp64Milli(sealed) >= {time:Int64} OR (restored_from != '' AND restored_from != run))""").bind("time", time.toEpochMilli());
        CaughtUpReader.Answer answer = reader.read(query, patience, row -> false);
        return new History(rows(answer), answer.caughtUp());
    }

    /** The batches that other writers with this prefix in their name sent. */
    public SentDays sentByOthers(String writer, String prefix, Duration patience) {
        Query query = select(
                        "detail = {detail:String} AND startsWith(writer, {prefix:String}) AND writer != {writer:String}")
                .bind("detail", detail())
                .bind("prefix", prefix)
                .bind("writer", writer);
        CaughtUpReader.Answer answer = reader.read(query, patience, row -> false);
        return SentDays.of(rows(answer), answer.caughtUp());
    }

    /** Whether the node that answers has the log. */
    public boolean exists() {
        return store.exists(TABLE);
    }

    public TableName name() {
        return store.nameOf(TABLE);
    }

    /** A way to query each shard's copy of the log. */
    public List<Statements> copies() {
        return store.copies();
    }

    private String detail() {
        return store.detail().toString();
    }

    private Query select(String condition) {
        return Query.of("SELECT " + LogRow.SELECTED + " FROM " + name().sql() + " FINAL WHERE " + condition);
    }

    private static List<LogRow> rows(CaughtUpReader.Answer answer) {
        return answer.rows().stream().map(LogRow::of).toList();
    }
}
