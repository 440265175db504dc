package dev.dayclose.engine.options;

import dev.dayclose.engine.result.RepairMethod;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Set;

/**
 * The options of {@code run} that the engine acts on, named as on the command line.
 *
 *
 * @param maxChange the share by which an additive column may fall; 1 for no limit
 */
public record RunOptions(
        Selection selection,
        RepairMethod method,
        Duration settle,
        CloseAfter closeAfter,
        Duration maxOpen,
        Duration rebuildWithin,
        BigDecimal maxChange,
        int attempts,
        Duration keepUndo,
        Set<Flag> flags)
        implements Serializable {
    public enum Flag {
        DRY_RUN,
        FULL,
        FORCE,
        VERIFY_FINAL,
        ALLOW_FULL_SCAN,
        ACCEPT_DELETES,
        ACCEPT_VIEW_CHANGE,

        ACCEPT_OTHER_WRITERS
    }

    public boolean has(Flag flag) {
        return flags.contains(flag);
    }

    public boolean isDryRun() {
        return has(Flag.DRY_RUN);
    }

    public boolean usesCache() {
        return !has(Flag.FULL) && !has(Flag.FORCE) && !has(Flag.VERIFY_FINAL);
    }
}
