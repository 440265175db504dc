# The guarded example pipeline under the Flink Kubernetes Operator. docs/guides/deployment.md says how to make the secret.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: settlements-state
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: settlements
spec:
  image: dayclose-flink:0.3.0
  flinkVersion: v2_2
  serviceAccount: flink
  flinkConfiguration:
    taskmanager.numberOfTaskSlots: "2"
    execution.checkpointing.interval: 10s
    execution.checkpointing.min-pause: 5s
    execution.checkpointing.timeout: 5min
    execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION
    execution.checkpointing.dir: file:///state/checkpoints
    execution.checkpointing.savepoint-dir: file:///state/savepoints
    high-availability.type: kubernetes
    high-availability.storageDir: file:///state/ha
    restart-strategy.type: exponential-delay
    restart-strategy.exponential-delay.initial-backoff: 2s
    restart-strategy.exponential-delay.max-backoff: 2min
    metrics.reporter.prometheus.factory.class: org.apache.flink.metrics.prometheus.PrometheusReporterFactory
    metrics.reporter.prometheus.port: "9249"
  jobManager:
    resource: {cpu: 0.5, memory: 1g}
  taskManager:
    resource: {cpu: 1, memory: 2g}
  podTemplate:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9249"
    spec:
      securityContext:
        fsGroup: 9999
      containers:
        - name: flink-main-container
          env:
            - name: CLICKHOUSE_URL
              value: https://clickhouse.example:8443
            - name: CLICKHOUSE_USER
              value: dayclose_sink
            - name: CLICKHOUSE_PASSWORD
              valueFrom:
                secretKeyRef: {name: dayclose-sink, key: password}
          volumeMounts:
            - {name: state, mountPath: /state}
      volumes:
        - name: state
          persistentVolumeClaim: {claimName: settlements-state}
  job:
    jarURI: local:///opt/flink/usrlib/example-pipeline.jar
    args: [shop.events]
    parallelism: 2
    # An upgrade through a savepoint replays nothing.
    upgradeMode: savepoint
