package dev.dayclose.engine.result;

import dev.dayclose.core.sql.Labelled;

/** A way to bring report rows to their truth. The names of the constants are stored. */
public enum RepairMethod implements Labelled {
    /** The drifted rows are changed where they lie, by a mutation. */
    UPDATE,
    /** The whole partition is exchanged for a new one. */
    REPLACE_PARTITION,
    /** Only in records that release 0.2.0 stored. */
    CORRECTION_ROWS,
    /** Only in records that release 0.2.0 stored. */
    DELETE_AND_REFILL;
}
