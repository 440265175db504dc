package dev.dayclose.recon.rebuild;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Set;

/**
 * How far a run may go.
 *
 * @param maxChange the share by which an additive column may fall; 1 for no limit
 * @param attempts how often a day is tried before it is held
 * @param keepUndo how long a replaced partition is kept
 */
public record Policy(Duration settle, BigDecimal maxChange, int attempts, Duration keepUndo, Set<Flag> flags)
        implements Serializable {

    /** The switches of {@code run}, named as on the command line. */
    public enum Flag {
        DRY_RUN,
        FULL,
        VERIFY_FINAL,
        ALLOW_FULL_SCAN,
        ACCEPT_VIEW_CHANGE,
        ACCEPT_HISTORY_REWRITE,
        ACCEPT_OTHER_WRITERS
    }

    public boolean has(Flag flag) {
        return flags.contains(flag);
    }

    boolean trustsMemory() {
        return !has(Flag.FULL) && !has(Flag.VERIFY_FINAL);
    }
}
