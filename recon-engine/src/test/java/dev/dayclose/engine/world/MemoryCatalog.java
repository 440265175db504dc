package dev.dayclose.engine.world;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.port.ReportCatalog;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.engine.segment.DetailInfo;
import dev.dayclose.engine.segment.Partitioning;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.segment.ReportLayout;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.segment.Ttl;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Describes a world's schema to the engine. Each day is one segment. */
record MemoryCatalog(World world) implements ReportCatalog {
    @Override
    public List<DetailInfo> details() {
        Schema schema = world.schema;
        return Stream.of(World.DETAIL, World.SECOND_DETAIL)
                .limit(schema.feeds)
                .map(name -> new DetailInfo(
                        name,
                        World.DAYS,
                        schema.detailPartitions == Schema.Partitions.DAILY,
                        schema.detailEngine == Schema.DetailEngine.PLAIN,
                        null))
                .toList();
    }

    @Override
    public List<TableName> reports() {
        return List.of(World.REPORT);
    }

    @Override
    public Entry.LaidOut layOut(
            TableName report,
            Map<TableName, ? extends Set<LocalDate>> daysWithRows,
            Set<LocalDate> furtherDays,
            Set<String> partitions,
            LocalDate today) {
        Schema schema = world.schema;
        List<DetailInfo> details = details();
        Map<List<String>, List<Segment>> groups = new LinkedHashMap<>();
        Set<Segment> withRows = new HashSet<>();
        Map<LocalDate, Instant> expiries = new HashMap<>();
        List<LocalDate> laidOut = new ArrayList<>(schema.days);
        if (daysWithRows.values().stream().anyMatch(days -> days.contains(World.TODAY))
                || partitions.contains(schema.reportPartitions.of(World.TODAY))) {
            laidOut.add(World.TODAY);
        }
        for (LocalDate day : laidOut) {
            Segment segment = segment(day, details);
            groups.computeIfAbsent(segment.periods(), any -> new ArrayList<>()).add(segment);
            if (daysWithRows.values().stream().noneMatch(days -> days.contains(segment.day()))
                    && !World.read(world.report, world.live().get(0), day).isEmpty()) {
                withRows.add(segment);
            }
            if (schema.detailTtl != null) {
                expiries.put(day, segment.start().plus(schema.detailTtl));
            }
        }
        Ttl none = new Ttl(false, Map.of(), Map.of(), null);
        boolean counts = schema.columns.compared().contains(Columns.COUNT);
        ReportInfo info = new ReportInfo(
                report,
                report,
                Set.of("uuid"),
                details,
                List.of(),
                schema.viewDigest(),
                schema.viewDigest(),
                false,
                schema.columns.hasUncompared() ? List.of(Columns.STATE) : List.of(),
                schema.columns.hasUncompared(),
                false,
                counts ? null : SchemaLimit.BLIND_TO_REPLAYS.with(report, Columns.STATE),
                schema.reportPartitions == Schema.Partitions.NONE ? Partitioning.NOT_BY_TIME : Partitioning.BY_TIME,
                counts ? Columns.COUNT : null,
                schema.detailEngine.newVersions,
                null,
                null);
        return new Entry.LaidOut(new ReportLayout(
                info,
                List.copyOf(groups.values()),
                withRows,
                Map.of(
                        World.DETAIL,
                        schema.ttlHasCondition
                                ? new Ttl(false, Map.of(), expiries, null)
                                : new Ttl(false, expiries, Map.of(), null),
                        World.SECOND_DETAIL,
                        none,
                        report,
                        none)));
    }

    private Segment segment(LocalDate day, List<DetailInfo> details) {
        Schema schema = world.schema;
        boolean alone = schema.reportPartitions == Schema.Partitions.DAILY;
        List<String> period = List.of(schema.reportPartitions.of(day));
        Instant start = World.DAYS.start(day);
        Instant end = World.DAYS.end(day);
        return new Segment(
                day,
                details.stream()
                        .map(detail -> new DetailDays(
                                detail,
                                new TreeSet<>(List.of(day)),
                                detail.partitionedByDay() ? List.of(schema.detailPartitions.of(day)) : List.of()))
                        .toList(),
                period,
                schema.reportPartitions == Schema.Partitions.NONE ? List.of() : period,
                alone ? null : start,
                alone ? null : end,
                start,
                end);
    }
}
