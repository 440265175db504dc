package dev.dayclose.core.check;

import dev.dayclose.core.sql.Labelled;

/** How much a finding weighs. */
public enum Severity implements Labelled {
    /** Retries can be counted twice, or days cannot be closed. */
    VIOLATION,
    /** What the check needs could not be read. That is never a pass. */
    UNVERIFIED,
    WARNING,
    /** Would have been reported, but the user has accepted it. */
    WAIVED;
}
