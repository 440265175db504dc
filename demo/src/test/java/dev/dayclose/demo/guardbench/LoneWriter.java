package dev.dayclose.demo.guardbench;

import dev.dayclose.guard.GuardedConnection;
import dev.dayclose.guard.GuardedSink;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import dev.dayclose.testkit.Workload;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.time.ZoneId;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ScheduledFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobInfoImpl;
import org.apache.flink.api.common.TaskInfoImpl;
import org.apache.flink.api.common.operators.ProcessingTimeService;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.jspecify.annotations.Nullable;

/** The guard's writer outside a job, on a real server, around a sink that only counts. What remains is the guard's cost. */
final class LoneWriter implements AutoCloseable {
    private final TestServer server = TestServer.start(ZoneId.of("Europe/Berlin"));
    private final TestDatabase database = server.createDatabase();
    final SinkWriter<long[]> writer;

    /** A record is an array that holds its event time. */
    LoneWriter() throws IOException {
        Workload.create(database);
        writer = GuardedSink.<long[]>builder()
                .setUrl(server.url())
                .setTable(database.name() + ".events")
                .setPipelineName("benchmark")
                .setEventTime(record -> record[0])
                .setSink(Counting::new)
                .build()
                .createWriter(context());
    }

    private static WriterInitContext context() {
        // There is no task whose thread could take a timer, so none fires.
        ProcessingTimeService timers = new ProcessingTimeService() {
            @Override
            public long getCurrentProcessingTime() {
                return System.currentTimeMillis();
            }

            @Override
            public @Nullable ScheduledFuture<?> registerTimer(long time, ProcessingTimeCallback callback) {
                return null;
            }
        };
        Map<String, Object> answers = Map.of(
                "getTaskInfo",
                new TaskInfoImpl("benchmark", 1, 0, 1, 0),
                "getJobInfo",
                new JobInfoImpl(new JobID(), "benchmark"),
                "getProcessingTimeService",
                timers,
                "metricGroup",
                UnregisteredMetricsGroup.createSinkWriterMetricGroup());
        return (WriterInitContext) Proxy.newProxyInstance(
                LoneWriter.class.getClassLoader(),
                new Class<?>[] {WriterInitContext.class},
                (proxy, method, arguments) -> Objects.requireNonNull(answers.get(method.getName()), method.getName()));
    }

    @Override
    public void close() throws Exception {
        try (server;
                database) {
            writer.close();
        }
    }

    private record Counting(GuardedConnection connection) implements Sink<long[]> {
        @Override
        public SinkWriter<long[]> createWriter(WriterInitContext context) {
            return new SinkWriter<>() {
                private long rows;

                @Override
                public void write(long[] record, Context ignored) {
                    rows++;
                }

                @Override
                public void flush(boolean endOfInput) {}

                @Override
                public void close() {
                    System.out.println(rows + " rows passed the guard");
                }
            };
        }
    }
}
