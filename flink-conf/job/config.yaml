# Flink settings for the reconciliation job on a cluster. `bin/dayclose` needs none of them.

env.java.opts.all: --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED
execution.runtime-mode: BATCH

# The rows stay in ClickHouse, so the job needs little memory.
jobmanager.memory.process.size: 1g
taskmanager.memory.process.size: 1g
taskmanager.numberOfTaskSlots: 2

# The days of a lost TaskManager are done again on another.
restart-strategy.type: fixed-delay
restart-strategy.fixed-delay.attempts: 3
restart-strategy.fixed-delay.delay: 5s
