package dev.dayclose.engine.result;

import dev.dayclose.core.sql.Labelled;

/** What a run found or did for one day of one report, from the least to the most in need of attention. */
public enum Outcome implements Labelled {
    UNCHANGED(0),
    CLEAN(0),
    UNAFFECTED(0),
    EXPIRED(0),
    FROZEN(0),
    OPEN(0),
    REBUILT(0),
    PENDING(0),
    DEFERRED(1),
    DRIFTED(1),
    HELD(1),
    FAILED(3);

    private final int usualExitCode;

    Outcome(int usualExitCode) {
        this.usualExitCode = usualExitCode;
    }

    public int usualExitCode() {
        return usualExitCode;
    }

    /** Whether the report is known to equal the truth. */
    public boolean isVerified() {
        return this == UNCHANGED || this == CLEAN || this == REBUILT;
    }
}
