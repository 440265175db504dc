package dev.dayclose.engine.segment;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Scope;
import java.io.Serializable;
import java.time.LocalDate;
import java.util.NavigableSet;

/** Some rows of a detail table or of a report, of which one can ask whether they have changed. */
public sealed interface Slice extends Serializable {
    /** The partitions that can hold the rows. */
    Scope scope();

    /** Whether those partitions hold no other rows, so that their metadata is about these alone. */
    boolean fillsItsPartitions();

    /** Whole partitions. Only their metadata is looked at. */
    record Partitions(Scope scope) implements Slice {
        @Override
        public boolean fillsItsPartitions() {
            return true;
        }
    }

    /** Days of a detail table whose partitions are not days. */
    record OfDays(TableName table, NavigableSet<LocalDate> days, boolean keepsCopies) implements Slice {
        @Override
        public Scope scope() {
            return Scope.whole(table);
        }

        @Override
        public boolean fillsItsPartitions() {
            return false;
        }
    }

    /** A segment of a report. */
    record OfReport(Scope scope, Segment segment) implements Slice {
        @Override
        public boolean fillsItsPartitions() {
            return segment.fillsItsPartitions();
        }
    }
}
