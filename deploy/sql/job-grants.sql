-- The least that the job's user needs for the detail table shop.events and the report shop.rpt.
-- Repeat the lines that name them for each further table. With --state-database, put that database before dayclose_*.

-- To find the views and every other writer of a report. Repeat it for each database that holds such a view.
GRANT SHOW ON shop.* TO dayclose_job;
GRANT SELECT ON shop.events TO dayclose_job;
-- --method replace-partition needs no ALTER UPDATE.
GRANT SELECT, INSERT, ALTER UPDATE, ALTER DELETE ON shop.rpt TO dayclose_job;

-- State, staging and backups.
GRANT SELECT, INSERT, CREATE TABLE, DROP TABLE, ALTER DELETE ON shop.dayclose_* TO dayclose_job;
-- Only for `purge`.
GRANT ALTER UPDATE ON shop.dayclose_* TO dayclose_job;
-- Only for a report without replication.
GRANT ALTER MOVE PARTITION ON shop.dayclose_* TO dayclose_job;
-- Only for `check --rehearse`.
GRANT CREATE VIEW, DROP VIEW ON shop.dayclose_* TO dayclose_job;
-- Dayclose's own tables have the first two engines, or that of a report. Without replication, leave out the Replicated ones.
GRANT TABLE ENGINE ON MergeTree TO dayclose_job;
GRANT TABLE ENGINE ON ReplacingMergeTree TO dayclose_job;
GRANT TABLE ENGINE ON AggregatingMergeTree TO dayclose_job;
GRANT TABLE ENGINE ON SummingMergeTree TO dayclose_job;
GRANT TABLE ENGINE ON ReplicatedMergeTree TO dayclose_job;
GRANT TABLE ENGINE ON ReplicatedReplacingMergeTree TO dayclose_job;
GRANT TABLE ENGINE ON ReplicatedAggregatingMergeTree TO dayclose_job;
GRANT TABLE ENGINE ON ReplicatedSummingMergeTree TO dayclose_job;

-- To see writes, replicas that are behind, and the progress of a mutation.
GRANT SELECT ON system.parts TO dayclose_job;
GRANT SELECT ON system.processes TO dayclose_job;
GRANT SELECT ON system.mutations TO dayclose_job;
GRANT SELECT ON system.merges TO dayclose_job;
GRANT SELECT ON system.replicas TO dayclose_job;
GRANT SELECT ON system.replication_queue TO dayclose_job;
GRANT SELECT ON system.clusters TO dayclose_job;
-- To ask every replica. Without it, the URL must lead to all of them. From 25.7, GRANT READ ON REMOTE is enough.
GRANT REMOTE ON *.* TO dayclose_job;

-- Optional: these show unguarded writes to a day, and other writers of a report.
GRANT SELECT ON system.part_log TO dayclose_job;
GRANT SELECT ON system.query_log TO dayclose_job;
-- Needed if a view reads a detail column whose default is now(), a dictionary or the like.
GRANT SELECT ON system.parts_columns TO dayclose_job;

-- Only for a table with several shards, which also needs REMOTE above, and SHOW on its Distributed tables.
GRANT SELECT ON system.distribution_queue TO dayclose_job;
GRANT CREATE TEMPORARY TABLE ON *.* TO dayclose_job;
