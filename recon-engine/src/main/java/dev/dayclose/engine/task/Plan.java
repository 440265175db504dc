package dev.dayclose.engine.task;

import dev.dayclose.engine.close.TableState;
import dev.dayclose.engine.options.RunOptions;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.engine.segment.DetailInfo;
import java.io.Serializable;
import java.util.List;

/**
 * All that a run will do on one shard of one detail table.
 *
 * @param details that table, and then the others that feed its reports
 * @param known what needs no work: the days, the pipelines, and the results that metadata gives
 * @param batches the most urgent first
 */
public record Plan(
        List<DetailInfo> details, RunOptions options, TableState state, TableResult known, List<Batch> batches)
        implements Serializable {
    public Plan with(TableResult result, List<Batch> work) {
        return new Plan(details, options, state, result, work);
    }

    /** Whether the run writes history. */
    public boolean isRecorded() {
        return !options.isDryRun() && state.closing().canClose();
    }
}
