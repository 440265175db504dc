package dev.dayclose.recon.job;

import dev.dayclose.recon.ledger.History;
import dev.dayclose.recon.plan.Plan;
import dev.dayclose.recon.rebuild.Batch;
import dev.dayclose.recon.rebuild.Worker;
import dev.dayclose.recon.site.Site;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.util.InstantiationUtil;
import org.jspecify.annotations.Nullable;

/** Runs the batch that a number names, and emits its results. No row of a table passes through Flink. */
final class Reconciler extends RichMapFunction<Long, byte[]> {
    private static final long serialVersionUID = 1;

    private final List<Plan> plans;
    private final List<Assignment> assignments;
    private transient @Nullable Map<Integer, Bench> benches;

    /** A batch of the plan with this index. */
    record Assignment(int plan, Batch batch) implements Serializable {}

    /** The results of one batch. */
    record Done(int plan, List<History.Entry> entries) implements Serializable {}

    private record Bench(Site site, Worker worker) {}

    Reconciler(List<Plan> plans, List<Assignment> assignments) {
        this.plans = plans;
        this.assignments = assignments;
    }

    @Override
    public byte[] map(Long index) throws IOException {
        if (index == assignments.size()) {
            return InstantiationUtil.serializeObject(new Done(0, List.of()));
        }
        if (benches == null) {
            benches = new HashMap<>();
        }
        Assignment assignment = assignments.get(index.intValue());
        Worker worker = benches.computeIfAbsent(assignment.plan, this::bench).worker;
        return InstantiationUtil.serializeObject(new Done(assignment.plan, worker.run(assignment.batch)));
    }

    private Bench bench(int index) {
        Plan plan = plans.get(index);
        int attempt = getRuntimeContext().getTaskInfo().getAttemptNumber();
        Worker.Try current =
                attempt == 0 ? Worker.Try.FIRST : attempt < ReconJob.RESTARTS ? Worker.Try.AGAIN : Worker.Try.LAST;
        Site site = Site.open(Objects.requireNonNull(plan.target()));
        return new Bench(site, new Worker(site, site.gate(), plan.policy(), plan.deadline(), current));
    }

    @Override
    public void close() {
        if (benches != null) {
            for (Bench bench : benches.values()) {
                bench.worker.close();
                bench.site.close();
            }
        }
    }
}
