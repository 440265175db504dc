CREATE TABLE {db}.events (
    id          String,
    settle_ms   UInt64,
    rev         Int8,
    tenant_id   UInt32,
    user_id     UInt64,
    amount      Decimal(20, 8),
    create_time DateTime
)
ENGINE = {R}ReplacingMergeTree(create_time)
PARTITION BY toYYYYMMDD(toDateTime(settle_ms / 1000))
ORDER BY (settle_ms, id, rev)
{window};

CREATE TABLE {db}.rpt (
    bucket    DateTime('UTC'),
    tenant_id UInt32,
    rows      SimpleAggregateFunction(sum, UInt64),
    amount    SimpleAggregateFunction(sum, Decimal(38, 8)),
    users     AggregateFunction(uniqExact, UInt64)
)
ENGINE = {R}AggregatingMergeTree
PARTITION BY toYYYYMMDD(bucket)
ORDER BY (bucket, tenant_id)
{window};

CREATE MATERIALIZED VIEW {db}.rpt_mv TO {db}.rpt AS
SELECT
    toStartOfInterval(toDateTime(intDiv(settle_ms, 1000), 'UTC'), INTERVAL 30 MINUTE) AS bucket,
    tenant_id,
    count() AS rows,
    sum(amount) AS amount,
    uniqExactState(user_id) AS users
FROM {db}.events
GROUP BY bucket, tenant_id;
