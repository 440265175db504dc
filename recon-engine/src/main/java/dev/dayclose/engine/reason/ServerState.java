package dev.dayclose.engine.reason;

/** Why the present state of the servers allows no verdict or no repair. */
public enum ServerState implements Reason.Kind {
    REPLICA_DOWN(
            "Replica %s of %s does not answer, and may hold rows that the others lack. Start it, or remove it with SYSTEM DROP REPLICA, and run again."),
    REPLICA_READ_ONLY("Replica %s is read-only, so it may be behind. Restore its connection to Keeper and run again."),
    REPLICA_LEFT("A replica stopped answering while %s was read. Run again when it is back."),
    REPLICA_BEHIND(
            "A replica is behind: after %ss they still differ on %s (%s rows). See system.replication_queue, or raise --replica-timeout."),
    REPLICA_WITHOUT_URL(
            "An update needs the table %s on every replica, but no URL leads to %s. List all replicas in --url, separated by commas."
                    + " Or use --method replace-partition."),
    STILL_WRITING(
            "Query %s is still writing after %ss, so its rows may be on one side only. Let it end, or raise --replica-timeout."),
    KEPT_CHANGING(
            "Each of %s attempts was cut short; in the last, %s. Run again when nothing writes the day, or raise --attempts."),
    SCHEMA_CHANGED("The schema changed during the run, or differs between replicas: %s. Run again once it is settled."),
    SHORTCUT_DIFFERS(
            "Reading the day alone differs from plain FINAL in %s keys, so nothing was changed. Do not rebuild this table until the cause is known."),
    MUTATION_FAILED("The mutation on %s failed, and was killed. The server says: %s"),
    DERIVED_DATA_ON_OLD_SERVER(
            "%s has %s, which reads a column that the update must set. That is not safe before ClickHouse 26.3. Pass --method replace-partition, or upgrade the server."),
    MUTATION_STUCK(
            "The mutation on %s made no progress for %ss, and was killed. Merges may be stopped, or an earlier mutation may block the table."
                    + " See system.mutations, and run: SYSTEM START MERGES %s"),
    MUTATION_NOT_KILLED(
            "A mutation of an earlier repair on %s is still running after it was killed. See system.mutations, and run again."),
    SOURCE_NOT_DROPPED(
            "%s could not be dropped on every replica, so a late statement could still add its rows to %s. Drop it, and run again."),
    STATE_NOT_REPLICATED(
            "A row of %s has not reached this shard. See system.replication_queue, or raise --replica-timeout."),
    SHARD_DOWN("No replica of it answers with %s. Start one, and run again."),
    SHARD_NOT_REPLICATED(
            "It has %s nodes, but %s is not replicated, so they may hold different rows. Use a Replicated engine."),
    SHARD_WITHOUT_URL(
            "Neither --url nor %s leads to it. Add the URLs of its replicas to --url, separated by commas.%s"),
    SHARD_UNKNOWN(
            "A shard of cluster %s does not answer, so it is unknown whether it holds a part of %s. Start it, and run again."),
    NO_SHARD("No shard of %s can be worked on. %s"),
    ROWS_QUEUED(
            "Rows are still queued in %s on node %s, and they may be of this day. See system.distribution_queue, or run there: SYSTEM FLUSH DISTRIBUTED %1$s"),
    COPIES_ON_SHARDS(
            "%s rows of this day have a copy or another version on a different shard of %s, where nothing folds them."
                    + " Delete the extra ones, and shard by a key that follows from the row's identity."),
    CLOSED_AFTER_SEARCH(
            "The day closed during this run, too late to be searched for copies on other shards. Run again.");

    private final String sentence;

    ServerState(String sentence) {
        this.sentence = sentence;
    }

    @Override
    public String sentence() {
        return sentence;
    }
}
