package dev.dayclose.recon.job;

import dev.dayclose.core.time.Clock;
import dev.dayclose.engine.run.BatchRunner;
import dev.dayclose.engine.state.HistoryEntry;
import dev.dayclose.recon.adapter.Wiring;
import dev.dayclose.recon.command.TableRun;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.util.InstantiationUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the batch that a number names, and emits its results. No row of a table passes through Flink. */
final class BatchOperator extends RichMapFunction<Long, byte[]> {
    private static final long serialVersionUID = 1;
    private static final Logger LOG = LoggerFactory.getLogger(BatchOperator.class);

    private final List<TableRun> runs;
    private final Assignments assignments;
    private transient @Nullable Map<Integer, OpenTable> open;
    private transient @Nullable RunProgress progress;

    /** The results of one batch. */
    record Done(int run, List<HistoryEntry> entries) implements Serializable {}

    private record OpenTable(Wiring wiring, BatchRunner runner) {}

    BatchOperator(List<TableRun> runs, Assignments assignments) {
        this.runs = runs;
        this.assignments = assignments;
    }

    @Override
    public byte[] map(Long number) throws IOException, ClassNotFoundException {
        int index = number.intValue();
        if (index == assignments.size()) {
            return InstantiationUtil.serializeObject(new Done(0, List.of()));
        }
        if (open == null) {
            open = new HashMap<>();
        }
        if (progress == null) {
            progress = new RunProgress(assignments.tasksBefore(assignments.size()), Clock.MONOTONIC.now());
        }
        int run = assignments.run(index);
        TableRun.Work work = Objects.requireNonNull(runs.get(run).work());
        OpenTable table = open.computeIfAbsent(run, any -> {
            Wiring wiring = work.open();
            return new OpenTable(wiring, new BatchRunner(wiring.ports(), wiring.gate()));
        });
        int attempt = getRuntimeContext().getTaskInfo().getAttemptNumber();
        BatchRunner.Try current = attempt == 0
                ? BatchRunner.Try.FIRST
                : attempt < ReconJob.RESTARTS ? BatchRunner.Try.AGAIN : BatchRunner.Try.LAST;
        List<HistoryEntry> entries = table.runner.run(work.plan(), assignments.batch(index), work.deadline(), current);
        // The workers take the batches in turn, so the first worker's position stands for that of all.
        TaskInfo task = getRuntimeContext().getTaskInfo();
        if (task.getIndexOfThisSubtask() == 0) {
            progress.after(assignments.tasksBefore(index + task.getNumberOfParallelSubtasks()), Clock.MONOTONIC.now())
                    .ifPresent(LOG::info);
        }
        return InstantiationUtil.serializeObject(new Done(run, entries));
    }

    @Override
    public void close() {
        if (open != null) {
            open.values().forEach(table -> table.wiring.close());
        }
    }
}
