package dev.dayclose.engine.segment;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Scope;
import java.io.Serializable;
import java.time.LocalDate;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Some days of one detail table.
 *
 * @param partitions theirs, if each day is one; else empty
 */
public record DetailDays(DetailInfo table, NavigableSet<LocalDate> days, List<String> partitions)
        implements Serializable {
    public TableName tableName() {
        return table.name();
    }

    public DetailDays and(DetailDays more) {
        NavigableSet<LocalDate> all = new TreeSet<>(days);
        all.addAll(more.days);
        return new DetailDays(
                table,
                all,
                Stream.concat(partitions.stream(), more.partitions.stream())
                        .distinct()
                        .toList());
    }

    public Slice slice() {
        return partitions.isEmpty()
                ? new Slice.OfDays(table.name(), days, table.keepsCopies())
                : new Slice.Partitions(new Scope(table.name(), partitions));
    }

    /** All rows that the truth of these days depends on. */
    public Slice readForTruth() {
        return table.needsFullScan() ? new Slice.Partitions(Scope.whole(table.name())) : slice();
    }
}
