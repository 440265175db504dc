package dev.dayclose.engine.port;

import dev.dayclose.core.sql.TableName;
import java.time.Instant;
import java.util.List;

/** The staging and backup tables of the detail table. */
public interface ScratchTables {
    /** A scratch table, the run that made it, and when. */
    record Entry(TableName name, String run, Instant created) {}

    /** Whichever run made them. */
    List<Entry> list();

    /** Whether some replica that answers has it. */
    boolean exists(TableName scratchTable);

    /** Tries once, and never fails. */
    void discard(TableName scratchTable);

    /** Returns whether no replica that answers has it any more. */
    boolean dropEverywhere(TableName scratchTable);
}
