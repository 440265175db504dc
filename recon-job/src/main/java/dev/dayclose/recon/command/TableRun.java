package dev.dayclose.recon.command;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.engine.run.RunEnd;
import dev.dayclose.engine.state.HistoryEntry;
import dev.dayclose.engine.task.Batch;
import dev.dayclose.engine.task.Plan;
import dev.dayclose.recon.adapter.Target;
import dev.dayclose.recon.adapter.Wiring;
import dev.dayclose.recon.compare.ReportSql;
import java.io.Serializable;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A planned run on one shard of one detail table, with all that a worker in another JVM needs to carry it out.
 *
 * @param known the results that need no work
 * @param work null for a table that stores no rows itself
 * @param notes what the user should know about the table, although nothing is wrong
 */
public record TableRun(TableResult known, @Nullable Work work, List<String> notes) implements Serializable {

    /** No further day is started after the deadline. */
    public record Work(Target target, Map<TableName, ReportSql> reports, Plan plan, Instant deadline)
            implements Serializable {
        public Wiring open() {
            return new Wiring(target, reports);
        }

        private TableResult conclude(List<HistoryEntry> worked) {
            try (Wiring table = open()) {
                return new RunEnd(table.ports().history(), table.cleanup()).conclude(plan, worked);
            }
        }
    }

    public static TableRun of(Failure failure) {
        return new TableRun(failure.asResult(), null, List.of());
    }

    public List<Batch> batches() {
        return work == null ? List.of() : work.plan.batches();
    }

    /** A copy that is cheap to serialize, for Flink's operators. A worker gets the batches separately. */
    public TableRun withoutBatches() {
        return work == null
                ? this
                : new TableRun(
                        known,
                        new Work(work.target, work.reports, work.plan.with(known, List.of()), work.deadline),
                        notes);
    }

    /** Ends the runs, and gives one result for each table. {@code worked} has the results of the batches of the run with that index. */
    public static List<TableResult> concludeAll(List<TableRun> runs, IntFunction<List<HistoryEntry>> worked) {
        Map<TableName, TableResult> tables = new LinkedHashMap<>();
        Map<TableName, Map<Target, TableResult>> shards = new HashMap<>();
        for (int index = 0; index < runs.size(); index++) {
            TableRun run = runs.get(index);
            tables.put(run.known.detail(), run.known);
            if (run.work != null) {
                shards.computeIfAbsent(run.known.detail(), any -> new HashMap<>())
                        .put(run.work.target, run.work.conclude(worked.apply(index)));
            }
        }
        shards.forEach((table, results) -> tables.put(table, EachShard.join(results)));
        return List.copyOf(tables.values());
    }

    /**
     * Which worker takes all batches; empty if any may take each. One worker has a shard's batches of all tables, so the limits
     * on a scan are also those on the shard's servers.
     */
    public OptionalInt worker() {
        return work == null || !work.target.cluster().isSharded()
                ? OptionalInt.empty()
                : OptionalInt.of(work.target.shard().shardNumber() - 1);
    }
}
