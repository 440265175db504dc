package dev.dayclose.core.commit;

import java.util.Optional;

/**
 * How far one writer's batches are. They are sent one at a time, in order.
 *
 * @param committed every batch up to this number is in ClickHouse
 * @param next the latest attempt at the next batch; empty if there was none
 * @param current false if the replica that answered may lag, so that more may have happened
 */
public record Position(long committed, Optional<Attempt> next, boolean current) {
    /** That of a writer that has sent nothing. */
    public static final Position START = new Position(0, Optional.empty(), true);
}
