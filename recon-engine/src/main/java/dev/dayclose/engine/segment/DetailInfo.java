package dev.dayclose.engine.segment;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Days;
import dev.dayclose.engine.reason.Reason;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A detail table.
 *
 * @param fullScan why one day cannot be read alone, because a new version can move a row to another day; null if it can
 * @param keepsCopies whether the engine folds nothing, so that every insert adds rows
 */
public record DetailInfo(
        TableName name,
        Days days,
        boolean partitionedByDay,
        boolean keepsCopies,
        @Nullable Reason fullScan) implements Serializable {
    public boolean needsFullScan() {
        return fullScan != null;
    }
}
