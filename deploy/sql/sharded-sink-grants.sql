-- What the sink's user needs beside sink-grants.sql, to write the Distributed table shop.events_all over shop.events.

GRANT SELECT, INSERT ON shop.events_all TO dayclose_sink;

-- To find the shards, check each one's tables, and keep the state the same on all.
GRANT SELECT ON system.clusters TO dayclose_sink;
GRANT REMOTE ON *.* TO dayclose_sink;
