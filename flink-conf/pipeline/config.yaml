# Flink settings for a guarded ingest pipeline. Merge them into your cluster's config.yaml.

env.java.opts.all: --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED
jobmanager.memory.process.size: 1g
taskmanager.memory.process.size: 2g
taskmanager.numberOfTaskSlots: 2

# A restart replays what came after the last checkpoint, and a replay is drift. A short interval keeps it small.
execution.checkpointing.interval: 10s
execution.checkpointing.min-pause: 5s
execution.checkpointing.timeout: 5min
execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION
# Replace with storage that every Flink process shares and that outlives them.
execution.checkpointing.dir: file:///tmp/flink/checkpoints

# Keep trying through an outage of ClickHouse.
restart-strategy.type: exponential-delay
restart-strategy.exponential-delay.initial-backoff: 2s
restart-strategy.exponential-delay.max-backoff: 2min

# The guard's metrics, for deploy/prometheus/alerts.yml.
metrics.reporter.prometheus.factory.class: org.apache.flink.metrics.prometheus.PrometheusReporterFactory
metrics.reporter.prometheus.port: 9249-9259
