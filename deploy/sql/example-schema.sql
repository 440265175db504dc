-- The tables of the example pipeline, for a Replicated database named shop.

CREATE TABLE IF NOT EXISTS shop.events (
    id          String,
    settle_ms   UInt64,
    rev         Int8,
    tenant_id   UInt32,
    user_id     UInt64,
    amount      Decimal(20, 8),
    create_time DateTime
)
ENGINE = ReplicatedReplacingMergeTree(create_time)
PARTITION BY toYYYYMMDD(toDateTime(settle_ms / 1000))
ORDER BY (settle_ms, id, rev);

CREATE TABLE IF NOT EXISTS shop.rpt (
    bucket    DateTime('UTC'),
    tenant_id UInt32,
    rows      SimpleAggregateFunction(sum, UInt64),
    amount    SimpleAggregateFunction(sum, Decimal(38, 8)),
    users     AggregateFunction(uniqExact, UInt64)
)
ENGINE = ReplicatedAggregatingMergeTree
PARTITION BY toYYYYMMDD(bucket)
ORDER BY (bucket, tenant_id);

CREATE MATERIALIZED VIEW IF NOT EXISTS shop.rpt_mv TO shop.rpt AS
SELECT
    toStartOfInterval(toDateTime(intDiv(settle_ms, 1000), 'UTC'), INTERVAL 30 MINUTE) AS bucket,
    tenant_id,
    count() AS rows,
    sum(amount) AS amount,
    uniqExactState(user_id) AS users
FROM shop.events
GROUP BY bucket, tenant_id;
