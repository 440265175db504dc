package dev.dayclose.recon.command;

import static java.util.stream.Collectors.groupingBy;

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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
    }

    public static TableRun of(Failure failure) {
        return new TableRun(failure.asResult(), null, List.of());
    }

    public List<Batch> batches() {
        return work == null ? List.of() : work.plan.batches();
    }

    /** A copy that is cheap to serialize, for Flink's operators. A worker gets the batches separately. */
    public TableRun withoutBatches() {
        if (work == null) {
            return this;
        }
        Plan plan = work.plan;
        return new TableRun(
                known,
                new Work(
                        work.target,
                        work.reports,
                        new Plan(plan.details(), plan.options(), plan.state(), plan.known(), List.of()),
                        work.deadline),
                notes);
    }

    /** Ends the runs, and gives one result for each table. {@code worked} has the results of the batches of the run with that index. */
    public static List<TableResult> concludeAll(List<TableRun> runs, IntFunction<List<HistoryEntry>> worked) {
        return IntStream.range(0, runs.size())
                .boxed()
                .collect(groupingBy(index -> runs.get(index).known.detail(), LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(indexes -> runs.get(indexes.get(0)).work == null
                        ? runs.get(indexes.get(0)).known
                        : EachShard.join(
                                indexes.stream()
                                        .map(index -> Objects.requireNonNull(runs.get(index).work).target)
                                        .toList(),
                                indexes.stream()
                                        .map(index -> runs.get(index).conclude(worked.apply(index)))
                                        .toList()))
                .toList();
    }

    private TableResult conclude(List<HistoryEntry> worked) {
        try (Wiring table = Objects.requireNonNull(work).open()) {
            return new RunEnd(table.ports().history(), table.cleanup())
                    .conclude(work.plan, worked)
                    .withLabels(known.labels(), List.of())
                    .withProblems(known.problems());
        }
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
