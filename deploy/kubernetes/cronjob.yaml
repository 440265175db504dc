# The nightly run. docs/guides/deployment.md says how to make the secret.
apiVersion: v1
kind: ConfigMap
metadata:
  name: dayclose
data:
  dayclose.yaml: |
    url: https://clickhouse.example:8443
    user: dayclose_job
    password-file: /secret/password
    database: shop
    wait: 2h
    tables:
      # Options for one table go below its name.
      shop.events:
        max-change: 10%
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: dayclose
spec:
  # After midnight in the time zone of the detail table's partitions.
  schedule: "15 0 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 21600
  failedJobsHistoryLimit: 7
  jobTemplate:
    spec:
      # Exit code 1 asks for a person, and a second try would only repeat it.
      backoffLimit: 0
      activeDeadlineSeconds: 21600
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            fsGroup: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: dayclose
              image: dayclose:0.3.0
              command: [sh, /opt/dayclose/deploy/run-and-push]
              args: [run, --config=/config/dayclose.yaml]
              env:
                - name: PUSHGATEWAY_URL
                  value: http://pushgateway.monitoring:9091/metrics/job/dayclose
                - name: JAVA_OPTS
                  value: -Xmx512m
              resources:
                requests: {cpu: 500m, memory: 1Gi}
                limits: {memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: config, mountPath: /config, readOnly: true}
                - {name: secret, mountPath: /secret, readOnly: true}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - name: config
              configMap: {name: dayclose}
            - name: secret
              secret: {secretName: dayclose-job, defaultMode: 0440}
            - name: tmp
              emptyDir: {}
