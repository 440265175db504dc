# Flink settings for the reconciliation job on a cluster. `bin/dayclose` needs none of them.

env.java.opts.all: --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED
execution.runtime-mode: BATCH

# The rows stay in ClickHouse, so the job needs little memory.
jobmanager.memory.process.size: 1g
taskmanager.memory.process.size: 1g
taskmanager.numberOfTaskSlots: 2

# The job sets its own restart strategy. After losing a TaskManager, it waits this long for another.
slot.request.timeout: 10min
