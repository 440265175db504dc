package dev.dayclose.recon.job;

import static java.util.stream.Collectors.joining;

import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.command.TableRun;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.api.common.accumulators.ListAccumulator;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.FlinkException;
import org.apache.flink.util.InstantiationUtil;
import org.jspecify.annotations.Nullable;

/** Gathers every batch's results and ends the run. With no client waiting, it makes the job's final state tell the outcome. */
final class ConcludeOperator extends AbstractStreamOperator<Integer>
        implements OneInputStreamOperator<byte[], Integer>, BoundedOneInput {
    static final String RESULTS = "dayclose-results";

    private static final long serialVersionUID = 1;

    private final List<TableRun> runs;
    private final ReconJob.@Nullable Publisher unattended;
    private final List<BatchOperator.Done> done = new ArrayList<>();

    ConcludeOperator(List<TableRun> runs, ReconJob.@Nullable Publisher unattended) {
        this.runs = runs;
        this.unattended = unattended;
    }

    @Override
    public void processElement(StreamRecord<byte[]> element) throws IOException, ClassNotFoundException {
        done.add(InstantiationUtil.deserializeObject(element.getValue(), getUserCodeClassloader()));
    }

    @Override
    public void endInput() throws IOException {
        List<TableResult> tables = TableRun.concludeAll(
                runs,
                index -> done.stream()
                        .filter(batch -> batch.run() == index)
                        .flatMap(batch -> batch.entries().stream())
                        .toList());
        if (unattended == null) {
            ListAccumulator<byte[]> results = new ListAccumulator<>();
            results.add(InstantiationUtil.serializeObject(tables));
            getRuntimeContext().addAccumulator(RESULTS, results);
            return;
        }
        unattended.publish(tables);
        int exitCode = TableResult.worstExitCode(tables);
        if (exitCode != 0) {
            Stream<String> days = tables.stream()
                    .flatMap(table -> table.results().stream())
                    .filter(result -> result.exitCode() != 0)
                    .map(result -> result.report() + " " + result.day() + " is "
                            + result.outcome().label() + ". " + Objects.toString(result.reason(), ""));
            throw new SuppressRestartsException(new FlinkException("Dayclose ends with exit code " + exitCode + ": "
                    + Stream.concat(tables.stream().flatMap(table -> table.problems().stream()), days)
                            .limit(10)
                            .collect(joining(" "))));
        }
    }
}
