package dev.dayclose.guard;

import static java.util.stream.Collectors.toSet;

import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/** A metric reporter that keeps the guard's metrics of subtask 0 for tests to read. */
public final class Metrics implements MetricReporterFactory, MetricReporter {
    private static final Map<String, Metric> LATEST = new ConcurrentHashMap<>();

    static long read(String jobId, String name) {
        Metric metric = Objects.requireNonNull(LATEST.get(jobId + name), name);
        return metric instanceof Gauge<?> gauge
                ? ((Number) gauge.getValue()).longValue()
                : ((Counter) metric).getCount();
    }

    static Set<String> names(String jobId) {
        return LATEST.keySet().stream()
                .filter(key -> key.startsWith(jobId))
                .map(key -> key.substring(jobId.length()))
                .collect(toSet());
    }

    @Override
    public MetricReporter createMetricReporter(Properties properties) {
        return this;
    }

    @Override
    public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
        Map<String, String> variables = group.getAllVariables();
        if (group.getMetricIdentifier(name).endsWith(".dayclose." + name)
                && "0".equals(variables.get("<subtask_index>"))) {
            LATEST.put(variables.get("<job_id>") + name, metric);
        }
    }

    @Override
    public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

    @Override
    public void open(MetricConfig config) {}

    @Override
    public void close() {}
}
