CREATE TABLE {db}.dayclose_starts (detail String, pipeline String, subtask UInt32, at DateTime64(3, 'UTC'), restored Bool,
    lowest_ms Int64, highest_early_ms Int64, highest_ms Int64, ending LowCardinality(String), version UInt64)
ENGINE = ReplacingMergeTree(version) ORDER BY (detail, pipeline, subtask, at) COMMENT 'dayclose format 1';

INSERT INTO {db}.dayclose_starts VALUES
    ('{db}.events', 'stored', 0, '2026-03-08 00:00:00', false, 1772928000000, 1772928060000, 1772928060000, 'UNKNOWN', 3),
    ('{db}.events', 'stored', 0, '2026-03-08 00:00:00', false, 1772928000000, 1772928060000, 1772971800000, 'INTERRUPTED', 4),
    ('{db}.events', 'stored', 0, '2026-03-08 12:11:00', true, 1772971200000, 1772972000000, 1772990000000, 'AT_CHECKPOINT', 4);

CREATE TABLE {db}.dayclose_causes (detail String, report String, day Date32, at DateTime('UTC'), drift String, repaired Bool,
    span_from DateTime('UTC'), span_to DateTime('UTC'), kind LowCardinality(String), cause String, version UInt64)
ENGINE = ReplacingMergeTree(version) ORDER BY (detail, report, day) COMMENT 'dayclose format 1';

INSERT INTO {db}.dayclose_causes VALUES
    ('{db}.events', '{db}.rpt', '2026-03-08', '2026-03-09 01:00:00', '75f50af4949eb9ccb56357c9b913d45e', false, '2026-03-08 12:00:00', '2026-03-08 13:00:00', 'new-versions', 'As stored.', 1);
