package dev.dayclose.engine.world;

/** What can go wrong, or happen at a bad moment, in a {@link Schedule}. */
enum Fault {
    LATE_WRITE,
    REPLAY,
    NEW_VERSION,
    MISSED_INSERT,
    WRITE_TO_OPEN_DAY,
    MERGE,
    STOPPED_MERGES,
    FAILING_MUTATION,
    STOPPED_FETCHES,
    DEAD_REPLICA,
    LOST_REQUEST,
    LOST_REPLY,
    DELAYED_STATEMENT,
    REPEATED_STATEMENT,
    /** A call takes so long that the run's sign of life gets old. */
    STALL,
    KILL,
    OVERLAPPING_RUN,
    FREEZE,
    UNDO,
    DELETED_DETAIL_ROW,
    DROPPED_DETAIL_PART,
    OTHER_WRITER
}
