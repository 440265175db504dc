package dev.dayclose.recon.job;

import static java.util.stream.Collectors.joining;

import dev.dayclose.engine.result.TableResult;
import dev.dayclose.recon.command.TableRun;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.BatchExecutionOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.InstantiationUtil;

/** The Flink batch job. It hands the planned batches to workers, newest first, and restarts a worker that loses its server. */
public final class ReconJob {
    static final int RESTARTS = 2;

    private static final MemorySize BUFFERS = MemorySize.ofMebiBytes(8);

    /** Shows results where no client waits for them. */
    @FunctionalInterface
    public interface Publisher extends Serializable {
        void publish(List<TableResult> tables);
    }

    private ReconJob() {}

    /** Whether this JVM belongs to Flink and outlives the job's main method: a detached client, or application mode. */
    public static boolean isUnattended() {
        if (isLocal()) {
            return false;
        }
        var settings = StreamExecutionEnvironment.getExecutionEnvironment().getConfiguration();
        return !settings.get(DeploymentOptions.ATTACHED) || "embedded".equals(settings.get(DeploymentOptions.TARGET));
    }

    private static boolean isLocal() {
        return StreamExecutionEnvironment.areExplicitEnvironmentsAllowed();
    }

    /** The results; empty if the job runs unattended and gives them to the publisher. */
    public static Optional<List<TableResult>> run(List<TableRun> planned, int parallelism, Publisher unattended) {
        Assignments assignments = new Assignments(planned);
        List<TableRun> runs = planned.stream().map(TableRun::withoutBatches).toList();
        if (assignments.size() == 0 && isLocal()) {
            // Starting a cluster would cost more than the whole night does.
            return Optional.of(TableRun.concludeAll(runs, index -> List.of()));
        }
        boolean attended = !isUnattended();
        StreamExecutionEnvironment flink = StreamExecutionEnvironment.getExecutionEnvironment(configuration());
        flink.setRuntimeMode(RuntimeExecutionMode.BATCH);
        flink.getConfig().disableClosureCleaner();
        flink.setParallelism(1);
        // A source cannot be empty, so one number more than there are batches stands for no batch.
        int[] places = IntStream.rangeClosed(0, assignments.size())
                .map(index -> index < assignments.size()
                        ? runs.get(assignments.run(index)).worker().orElse(index)
                        : index)
                .toArray();
        flink.fromSequence(0, assignments.size())
                .name("Days")
                .partitionCustom((Long index, int workers) -> places[index.intValue()] % workers, new Identity())
                .map(new BatchOperator(runs, assignments), PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO)
                .name("Compare and rebuild")
                .setParallelism(parallelism)
                .global()
                .transform("Conclude", Types.INT, new ConcludeOperator(runs, attended ? null : unattended))
                .sinkTo(new DiscardingSink<>())
                .name("End");
        try {
            JobExecutionResult result = flink.execute("Dayclose "
                    + runs.stream()
                            .map(run -> run.known().detail().toString())
                            .distinct()
                            .collect(joining(", ")));
            if (!attended) {
                return Optional.empty();
            }
            List<byte[]> results = result.getAccumulatorResult(ConcludeOperator.RESULTS);
            return Optional.of(InstantiationUtil.deserializeObject(results.get(0), ReconJob.class.getClassLoader()));
        } catch (Exception e) {
            Throwable root = ExceptionUtils.findThrowable(e, cause -> cause.getCause() == null)
                    .orElse(e);
            throw new IllegalStateException(
                    "The Flink job did not finish: " + Objects.toString(root.getMessage(), root.toString()), e);
        }
    }

    private static Configuration configuration() {
        Configuration settings = new Configuration();
        // A worker must know its last try, so the number of restarts is not left to the cluster.
        settings.set(RestartStrategyOptions.RESTART_STRATEGY, "fixed-delay");
        settings.set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS, 10 * RESTARTS);
        settings.set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_DELAY, Duration.ofSeconds(1));
        settings.set(BatchExecutionOptions.SPECULATIVE_ENABLED, false);
        if (isLocal()) {
            settings.set(RestOptions.BIND_ADDRESS, "127.0.0.1");
            settings.set(RestOptions.ADDRESS, "127.0.0.1");
            settings.set(JobManagerOptions.BIND_HOST, "127.0.0.1");
            settings.set(TaskManagerOptions.BIND_HOST, "127.0.0.1");
            // Only results pass between the operators, and Flink would fill 128 MiB of buffers before the first.
            settings.set(TaskManagerOptions.MEMORY_SEGMENT_SIZE, MemorySize.parse("4 kb"));
            settings.set(TaskManagerOptions.NETWORK_MEMORY_MIN, BUFFERS);
            settings.set(TaskManagerOptions.NETWORK_MEMORY_MAX, BUFFERS);
            settings.set(TaskManagerOptions.NETWORK_BATCH_SHUFFLE_READ_MEMORY, BUFFERS);
        }
        return settings;
    }

    private static final class Identity implements org.apache.flink.api.java.functions.KeySelector<Long, Long> {
        private static final long serialVersionUID = 1;

        @Override
        public Long getKey(Long index) {
            return index;
        }
    }
}
