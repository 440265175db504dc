package dev.dayclose.core.watermark;

import dev.dayclose.core.client.Row;
import java.time.Instant;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * One stored row.
 *
 * @param kind one of the constants here, or the label of a {@link Mistake.Kind}
 * @param item the epoch day for a day, 0 for {@code close} and {@code retire}, and else the subtask's index
 */
record Entry(
        String pipeline,
        String kind,
        int item,
        long version,
        Instant seen,
        String run,
        int parallelism,
        String phase,
        boolean backfill,
        @Nullable Instant watermark,
        @Nullable Instant reached,
        boolean flinkWatermarks) {
    static final String SUBTASK = "subtask";
    /** Followed by its submission: a subtask's row that another sink under the same name cannot replace. */
    static final String SUBTASK_OF = "subtask of ";

    static final String DAY = "day";
    static final String CLOSE = "close";
    static final String RETIRE = "retire";

    static final Comparator<Entry> BY_VERSION = Comparator.comparingLong(Entry::version);

    static final String COLUMNS = """
            pipeline, kind, item, version, run, parallelism, phase, backfill, flink_watermarks,
            toUnixTimestamp64Milli(seen) AS seen_ms, toUnixTimestamp64Milli(watermark) AS watermark_ms,
            toUnixTimestamp64Milli(reached) AS reached_ms""";

    static Entry of(Row row) {
        return new Entry(
                row.text("pipeline"),
                row.text("kind"),
                (int) row.number("item"),
                row.number("version"),
                row.instant("seen_ms"),
                row.text("run"),
                (int) row.number("parallelism"),
                row.text("phase"),
                row.flag("backfill"),
                row.isNull("watermark_ms") ? null : row.instant("watermark_ms"),
                row.isNull("reached_ms") ? null : row.instant("reached_ms"),
                row.flag("flink_watermarks"));
    }

    boolean is(Progress.Phase expected) {
        return phase.equals(expected.label());
    }
}
