package dev.dayclose.engine.segment;

import dev.dayclose.core.sql.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * How days map onto one report.
 *
 * @param groups the segments, grouped by the partitions that they share. Those of one group can only be replaced together.
 * @param withRows of the segments whose days have no detail rows, those that have rows in the report
 * @param ttls those of the report and of each detail table
 */
public record ReportLayout(
        ReportInfo report, List<List<Segment>> groups, Set<Segment> withRows, Map<TableName, Ttl> ttls) {
    public List<Segment> segments() {
        return groups.stream().flatMap(List::stream).toList();
    }
}
