package dev.dayclose.core.start;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.state.StateStore;
import dev.dayclose.core.state.StateTable;

/** Stores a row for each {@link PipelineStart}, for 35 days. */
public record StartStore(StateStore store) {
    public static final StateTable TABLE = new StateTable("dayclose_starts", 1, """
            detail String,
            pipeline String,
            subtask UInt32,
            at DateTime64(3, 'UTC'),
            restored Bool,
            lowest_ms Int64,
            highest_early_ms Int64,
            highest_ms Int64,
            ending LowCardinality(String),
            version UInt64""", """
            ORDER BY (detail, pipeline, subtask, at)
            TTL toDateTime(at) + INTERVAL 35 DAY""");

    /** What {@link #read} needs. */
    public static final String COLUMNS =
            "pipeline, subtask, toUnixTimestamp64Milli(at) AS at_ms, restored, lowest_ms, highest_early_ms, highest_ms, ending, version";

    /** Replaces what is stored about the same start under a lower version. */
    public void record(PipelineStart start, long version) {
        store.insert(
                TABLE,
                Query.of("""
                (detail, pipeline, subtask, at, restored, lowest_ms, highest_early_ms, highest_ms, ending, version)
                SELECT {detail:String}, {pipeline:String}, {subtask:UInt32}, fromUnixTimestamp64Milli({at:Int64}, 'UTC'),
                       {restored:UInt8}, {lowest:Int64}, {early:Int64}, {highest:Int64}, {ending:String}, {version:UInt64}""")
                        .bind("pipeline", start.pipeline())
                        .bind("subtask", start.subtask())
                        .bind("at", start.at().toEpochMilli())
                        .bind("restored", start.restored() ? 1 : 0)
                        .bind("lowest", start.lowest().toEpochMilli())
                        .bind("early", start.highestEarly().toEpochMilli())
                        .bind("highest", start.highest().toEpochMilli())
                        .bind("ending", start.end().name())
                        .bind("version", version));
    }

    public static PipelineStart read(Row row) {
        return new PipelineStart(
                row.text("pipeline"),
                (int) row.number("subtask"),
                row.instant("at_ms"),
                row.flag("restored"),
                row.instant("lowest_ms"),
                row.instant("highest_early_ms"),
                row.instant("highest_ms"),
                PipelineStart.End.valueOf(row.text("ending")));
    }
}
