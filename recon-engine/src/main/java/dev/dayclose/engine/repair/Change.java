package dev.dayclose.engine.repair;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.compare.Observation;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.result.RepairMethod;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A change to a report that is ready to be made: its rows are staged, and the old ones are backed up. */
public sealed interface Change permits Update, Replacement {
    RepairMethod method();

    /** Unique. The text of its mutations holds it. */
    String id();

    /** The partitions of the report that it changes. */
    List<String> partitions();

    /** The scratch table that its statements take new parts from, unless that must outlive the change. */
    @Nullable
    TableName additions();

    /**
     * Sends its statements.
     *
     * @param current the parts that the gate saw last
     * @param withdraw to be called if the report was certainly not touched
     * @return whether it is known to have been applied in full
     */
    boolean apply(Observation seen, PartsSnapshot current, Runnable withdraw);
}
