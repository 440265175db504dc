package dev.dayclose.recon.compare;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.server.Replicas;
import dev.dayclose.recon.server.SystemParts;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Lets each statement of a scan check that it reads the detail rows that the gate has seen. The gate looks only before and after
 * the scan, so it cannot notice rows that come and go in between.
 */
public final class SameDetail {
    private static final String PART =
            "(" + SystemParts.PARTITION + ", min_block_number, max_block_number, data_version)";

    private final Map<DetailDays, Version> seen;
    private final List<DayChecksums> tables;

    /** For days that have a checksum: the parts in which their rows were last known to have it, each as a {@link #PART}. */
    private final Map<DetailDays, List<String>> checkedParts = new HashMap<>();

    /** {@code tables} has an entry for the table of each of the days. */
    public SameDetail(Map<DetailDays, Version> seen, List<DayChecksums> tables) {
        this.seen = seen;
        this.tables = tables;
        seen.forEach((days, version) -> {
            if (version.checksum() != null) {
                checkedParts.put(
                        days, version.blocks().stream().map(SameDetail::part).toList());
            }
        });
    }

    /** For a scan that reads no detail rows. */
    public static SameDetail unchecked() {
        return new SameDetail(Map.of(), List.of());
    }

    private static String part(Version.Blocks blocks) {
        return "(%s, %s, %s, %s)"
                .formatted(Sql.literal(blocks.partition()), blocks.min(), blocks.max(), blocks.dataVersion());
    }

    /** SQL that is true if the rows have changed. It reads none unless their parts have. */
    String changed() {
        return tables.stream()
                .flatMap(table -> Stream.concat(inLaterParts(table.detail()), haveAnotherChecksum(table)))
                .map(condition -> " OR " + condition)
                .collect(joining("", "0", ""));
    }

    /**
     * The same for a statement that others will follow. They can rely on its checksums, so that one merge does not make each of them
     * read all rows.
     */
    String changedBeforeOthers(Function<Query, List<Row>> node) {
        String changed = changed();
        checkedParts.replaceAll((days, parts) -> parts.isEmpty()
                ? parts
                : node
                        .apply(Query.of(
                                "SELECT toString(%s) AS part FROM %s AND arrayExists(old -> old.1 = %s AND old.2 <= max_block_number AND old.3 >= min_block_number, %s)"
                                        .formatted(PART, activeParts(days.tableName()), SystemParts.PARTITION, parts)))
                        .stream()
                        .map(row -> row.text("part"))
                        .toList());
        return changed;
    }

    /** Whether a part of later blocks alone has some of the days' rows. The server skips the other parts by their names. */
    private Stream<String> inLaterParts(DetailTable detail) {
        Map<String, Long> highest = new TreeMap<>();
        daysOf(detail)
                .forEach(days -> version(days)
                        .highestBlocks()
                        .forEach((partition, block) -> highest.merge(partition, block, Math::max)));
        return daysOf(detail).reduce(DetailDays::and).stream()
                .map(days -> "(SELECT count() FROM %s WHERE %s AND %s > %s) > 0"
                        .formatted(
                                detail.name().sql(),
                                detail.in(days),
                                SystemParts.minBlock("_part"),
                                SystemParts.byPartition(highest)));
    }

    private Stream<String> haveAnotherChecksum(DayChecksums table) {
        return daysOf(table.detail())
                .filter(days -> !checkedParts.getOrDefault(days, List.of()).isEmpty())
                .map(days -> {
                    List<String> parts = checkedParts.getOrDefault(days, List.of());
                    String replaced = "(SELECT count() FROM %s AND %s IN %s) < %s"
                            .formatted(activeParts(days.tableName()), PART, parts, parts.size());
                    return table.differFrom(Objects.requireNonNull(version(days).checksum()), days.days(), replaced);
                });
    }

    private static String activeParts(TableName table) {
        return "system.parts WHERE active AND " + Replicas.is("table", table);
    }

    private Stream<DetailDays> daysOf(DetailTable detail) {
        return seen.keySet().stream().filter(days -> days.tableName().equals(detail.name()));
    }

    private Version version(DetailDays days) {
        return Objects.requireNonNull(seen.get(days));
    }
}
