-- All that the guarded sink's user needs, for the detail table shop.events and its report shop.rpt.

-- The rows. A view without SQL SECURITY DEFINER reads each block with the rights of the user who inserts it.
GRANT SELECT, INSERT ON shop.events TO dayclose_sink;

-- The checks look at every view and report down the cascade. Add any other database that holds one.
GRANT SHOW TABLES ON shop.* TO dayclose_sink;
GRANT SELECT ON system.merge_tree_settings TO dayclose_sink;
GRANT SELECT ON system.replicated_merge_tree_settings TO dayclose_sink;
GRANT SELECT ON system.parts TO dayclose_sink;
GRANT SELECT ON system.replicas TO dayclose_sink;

-- The write watermarks.
GRANT SELECT, INSERT ON shop.dayclose_watermarks TO dayclose_sink;

-- Only to create that table when it is missing.
GRANT CREATE TABLE ON shop.dayclose_watermarks TO dayclose_sink;
GRANT TABLE ENGINE ON ReplacingMergeTree TO dayclose_sink;
GRANT TABLE ENGINE ON ReplicatedReplacingMergeTree TO dayclose_sink;

-- Optional: the history of starts, from which the job tells that a restart caused a drift.
GRANT SELECT, INSERT, CREATE TABLE ON shop.dayclose_starts TO dayclose_sink;

-- Only for the exactly-once sink.
GRANT SELECT, INSERT, CREATE TABLE ON shop.dayclose_commits TO dayclose_sink;
GRANT SELECT, INSERT, CREATE TABLE ON shop.dayclose_incidents TO dayclose_sink;

-- Servers before 26.7 may ask for this when the sink has them evaluate rows: to convert them after a column was
-- widened, to find a rejected one, or to compare the keys of an update.
GRANT CREATE TEMPORARY TABLE ON *.* TO dayclose_sink;
