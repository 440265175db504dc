package dev.dayclose.recon.compare;

import static java.util.stream.Collectors.joining;

import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.schema.Report;
import dev.dayclose.recon.server.SystemParts;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Lets a scan notice detail rows that were written after the parts were listed. The server skips the older parts by their names, unread. */
public final class LaterParts {
    private LaterParts() {}

    /** SQL that is true if some of these days have rows in a part whose blocks are all later than the versions'. */
    public static String exist(Report report, Map<DetailDays, Version> seen) {
        return report.sources().stream().map(detail -> in(detail, seen)).collect(joining("", "0", ""));
    }

    private static String in(DetailTable detail, Map<DetailDays, Version> seen) {
        List<DetailDays> own = seen.keySet().stream()
                .filter(days -> days.table().name().equals(detail.name()))
                .toList();
        Map<String, Long> highest = new TreeMap<>();
        own.forEach(days -> seen.getOrDefault(days, Version.UNKNOWN)
                .highestBlocks()
                .forEach((partition, block) -> highest.merge(partition, block, Math::max)));
        return own.stream()
                .reduce(DetailDays::and)
                .map(days -> " OR (SELECT count() FROM %s WHERE %s AND %s > %s) > 0"
                        .formatted(
                                detail.name().sql(),
                                detail.in(days),
                                SystemParts.minBlock("_part"),
                                SystemParts.byPartition(highest)))
                .orElse("");
    }
}
