package dev.dayclose.recon.cli;

import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;

/** Sends every job of this JVM to one Flink cluster, as {@code flink run} does, so that no run pays for a cluster's start. */
final class SharedFlink extends StreamExecutionEnvironment {
    private static MiniCluster cluster;

    private SharedFlink(Configuration settings) {
        super(new Configuration(settings).set(DeploymentOptions.ATTACHED, true));
    }

    static void install() {
        initializeContextEnvironment(SharedFlink::new);
    }

    /** Interrupting the caller cancels the job. */
    @Override
    public JobExecutionResult execute(StreamGraph stream) throws Exception {
        JobGraph job = stream.getJobGraph();
        cluster().submitJob(job).join();
        CompletableFuture<JobResult> result = cluster().requestJobResult(job.getJobID());
        try {
            return result.get().toJobExecutionResult(getClass().getClassLoader());
        } catch (InterruptedException e) {
            // The cancellation fails if the job has just ended, which is as good.
            cluster().cancelJob(job.getJobID()).exceptionally(ended -> null).join();
            result.join();
            throw e;
        }
    }

    private static synchronized MiniCluster cluster() throws Exception {
        if (cluster == null) {
            MiniCluster started = new MiniCluster(new MiniClusterConfiguration.Builder()
                    .setConfiguration(new Configuration().set(RestOptions.BIND_ADDRESS, "127.0.0.1"))
                    .setCommonBindAddress("127.0.0.1")
                    .withRandomPorts()
                    .setNumSlotsPerTaskManager(8)
                    .build());
            started.start();
            cluster = started;
        }
        return cluster;
    }
}
