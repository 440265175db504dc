-- For every writer of the detail table that is not a guarded sink: backfills, scripts, other services.
-- With these settings a retried insert is counted once in the reports, and CONST stops a client from undoing them.
CREATE SETTINGS PROFILE IF NOT EXISTS dayclose_writer SETTINGS
    deduplicate_blocks_in_dependent_materialized_views = 1 CONST,
    insert_deduplicate = 1 CONST,
    async_insert = 0 CONST,
    materialized_views_ignore_errors = 0 CONST;

-- Where system.settings lists deduplicate_insert (26.2 and newer), it overrides insert_deduplicate. There, also run:
-- ALTER SETTINGS PROFILE dayclose_writer ADD SETTINGS deduplicate_insert = 'enable' CONST;

-- Repeat for each such user.
ALTER USER backfill ADD PROFILES 'dayclose_writer';
