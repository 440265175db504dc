# A playground: Keeper, three replicas, and the guarded example pipeline on Flink. See docs/guides/deployment.md.
name: dayclose

x-password: &password
  CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?choose a password for the default user of ClickHouse}

x-replica: &replica
  image: clickhouse/clickhouse-server:${CLICKHOUSE_VERSION:-25.8}
  volumes:
    - ./replica.xml:/etc/clickhouse-server/config.d/replica.xml:ro
  networks:
    default:
      # One name for all three, so that each connection lands on any of them.
      aliases: [clickhouse]
  depends_on: [keeper]
  healthcheck:
    test: [CMD-SHELL, 'clickhouse-client --host "$$REPLICA" --query "SELECT 1"']
    interval: 2s
    retries: 60

x-flink: &flink
  image: dayclose-flink:0.3.0
  environment:
    <<: *password
    CLICKHOUSE_URL: http://clickhouse:8123
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      taskmanager.numberOfTaskSlots: 2
      execution.checkpointing.interval: 10s
      execution.checkpointing.dir: file:///tmp/flink/checkpoints
  volumes:
    - flink-state:/tmp/flink

services:
  keeper:
    image: clickhouse/clickhouse-keeper:${CLICKHOUSE_VERSION:-25.8}
    volumes:
      - ./keeper.xml:/etc/clickhouse-keeper/keeper_config.xml:ro

  r0:
    <<: *replica
    hostname: r0
    environment: {<<: *password, REPLICA: r0}
    ports: ["127.0.0.1:8123:8123"]
  r1:
    <<: *replica
    hostname: r1
    environment: {<<: *password, REPLICA: r1}
  r2:
    <<: *replica
    hostname: r2
    environment: {<<: *password, REPLICA: r2}

  schema:
    image: clickhouse/clickhouse-server:${CLICKHOUSE_VERSION:-25.8}
    environment: *password
    volumes:
      - ../sql:/sql:ro
    entrypoint: [sh, -ec]
    command:
      - |
        for host in r0 r1 r2; do
          clickhouse-client --host "$$host" --query \
            "CREATE DATABASE IF NOT EXISTS shop ENGINE = Replicated('/databases/shop', '{shard}', '{replica}')"
        done
        clickhouse-client --host r0 --queries-file /sql/example-schema.sql
    depends_on:
      r0: {condition: service_healthy}
      r1: {condition: service_healthy}
      r2: {condition: service_healthy}

  jobmanager:
    <<: *flink
    build: {context: ../.., dockerfile: deploy/Dockerfile, target: flink}
    command: [standalone-job, --job-classname, dev.dayclose.demo.pipeline.ExamplePipeline, shop.events]
    ports: ["127.0.0.1:8081:8081"]
    depends_on:
      schema: {condition: service_completed_successfully}
  taskmanager:
    <<: *flink
    pull_policy: never
    command: [taskmanager]
    depends_on: [jobmanager]

  dayclose:
    profiles: [tools]
    image: dayclose:0.3.0
    build: {context: ../.., dockerfile: deploy/Dockerfile, target: dayclose}
    environment: *password
    working_dir: /config
    volumes:
      - ./dayclose.yaml:/config/dayclose.yaml:ro
    command: [run, --config, dayclose.yaml]

volumes:
  flink-state:
