package dev.dayclose.core.commit;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Sql;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One row of {@code dayclose_commits}. It is about a writer's batches, or, if it has {@code restoredFrom}, about a
 * submission.
 *
 * @param day the epoch day of rows that were sent, or {@link #POSITION} or {@link #ATTEMPT}
 */
public record LogRow(
        String detail,
        String pipeline,
        Origin origin,
        int day,
        String restoredFrom,
        long committed,
        @Nullable Instant nextSent,
        long version) {
    /** How far a writer is. */
    static final int POSITION = -1;

    /** The latest attempt at a writer's next batch, which stands in the column {@code run}. */
    static final int ATTEMPT = -2;

    static final String INSERTED =
            "detail, pipeline, writer, run, subtask, after_checkpoint, sealed, day, restored_from, committed, next_sent, version";

    static final String SELECTED = """
            detail, pipeline, writer, run, subtask, after_checkpoint, toUnixTimestamp64Milli(sealed) AS sealed_ms, day,
            restored_from, committed, toUnixTimestamp64Milli(next_sent) AS sent_ms, version""";

    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS", Locale.ROOT).withZone(ZoneOffset.UTC);

    static LogRow of(Row row) {
        return new LogRow(
                row.text("detail"),
                row.text("pipeline"),
                new Origin(
                        row.text("writer"),
                        row.text("run"),
                        (int) row.number("subtask"),
                        row.number("after_checkpoint"),
                        row.instant("sealed_ms")),
                (int) row.number("day"),
                row.text("restored_from"),
                row.number("committed"),
                row.isNull("sent_ms") ? null : row.instant("sent_ms"),
                row.number("version"));
    }

    /** The row as a tuple of VALUES. */
    String sql() {
        return Stream.of(
                        Sql.literal(detail),
                        Sql.literal(pipeline),
                        Sql.literal(origin.writer()),
                        Sql.literal(origin.run()),
                        origin.subtask(),
                        origin.afterCheckpoint(),
                        sql(origin.sealedAt()),
                        day,
                        Sql.literal(restoredFrom),
                        committed,
                        sql(nextSent),
                        version)
                .map(Object::toString)
                .collect(joining(", ", "(", ")"));
    }

    private static String sql(@Nullable Instant time) {
        return time == null ? "NULL" : Sql.literal(TIME.format(time));
    }

    String run() {
        return origin.run();
    }

    boolean isOfBatches() {
        return restoredFrom.isEmpty();
    }
}
