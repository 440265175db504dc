package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.toMap;

import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.Days;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.DetailReader;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.segment.DetailDays;
import dev.dayclose.recon.schema.CopySearch;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import dev.dayclose.recon.server.Replicas;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds a detail table's days, their latest inserts, and the copies in them that nothing folds. */
final class ClickHouseDetailReader implements DetailReader {
    private static final Logger LOG = LoggerFactory.getLogger(ClickHouseDetailReader.class);

    private final JobClient session;
    private final Replicas replicas;
    private final Target target;
    private final Function<TableName, PartDays> partDays;
    private final Set<TableName> warned = new HashSet<>();
    private final Map<List<Object>, Optional<Reason>> searched = new HashMap<>();

    ClickHouseDetailReader(
            JobClient session, Replicas replicas, Target target, Function<TableName, PartDays> partDays) {
        this.session = session;
        this.replicas = replicas;
        this.target = target;
        this.partDays = partDays;
    }

    @Override
    public NavigableSet<LocalDate> days(TableName table, String replica, PartsSnapshot parts) {
        DetailTable detail = target.model().detail(table);
        NavigableSet<LocalDate> days = new TreeSet<>();
        boolean undated;
        if (detail.axis().isPartitionedByDay()) {
            days.addAll(daysOf(detail, parts.partitions(table)).values());
            undated = days.size() < parts.partitions(table).size();
        } else {
            Set<Long> numbers = partDays.apply(table)
                    .partsByDay(replicas.node(replica), parts.parts(replica, Scope.whole(table)))
                    .keySet();
            numbers.stream().filter(day -> day >= 0).forEach(day -> days.add(LocalDate.ofEpochDay(day)));
            undated = numbers.contains(-1L);
        }
        if (undated && warned.add(table)) {
            LOG.warn("{} has rows whose time is no day from 1970 to 2105. They are not compared.", table);
        }
        if (target.extent() == Target.Extent.ALL_SHARDS) {
            Optional.ofNullable(target.survey().get(table)).ifPresent(everywhere -> days.addAll(everywhere.days()));
        }
        return days;
    }

    @Override
    public Map<LocalDate, Instant> writesSince(TableName table, Instant since) {
        DetailTable detail = target.model().detail(table);
        return new RecentWrites(replicas, detail, partitions -> daysOf(detail, partitions)).since(since);
    }

    @Override
    public Optional<Reason> undeclaredCopies(DetailDays days, String replica, Version version) {
        DetailTable detail = target.model().detail(days.tableName());
        CopySearch search = detail.copySearch();
        return search == null
                ? Optional.empty()
                : searched.computeIfAbsent(
                        List.of(days, version.parts()), any -> search(detail, search, days, replicas.node(replica)));
    }

    private Optional<Reason> search(DetailTable detail, CopySearch search, DetailDays days, Node node) {
        String rows = detail.name().sql() + " WHERE " + detail.in(days) + " AND " + node.guard();
        String purpose = "looking for copies in " + detail.name();
        List<String> candidates = session.scan(node, Query.of(search.candidates(rows)), purpose).stream()
                .map(row -> row.text("candidate"))
                .toList();
        return candidates.isEmpty()
                ? Optional.empty()
                : session.scan(node, Query.of(search.confirmed(rows, candidates)), purpose).stream()
                        .findFirst()
                        .map(row -> row.flag("stamped")
                                ? SchemaLimit.ROWS_DIFFER_IN_STAMP.with(
                                        detail.name(), Sql.list(search.stamps(), column -> Sql.display(column.name())))
                                : SchemaLimit.IDENTICAL_ROWS.with(detail.name()));
    }

    /** The day of each of these partitions that is one. */
    Map<String, LocalDate> daysOf(DetailTable detail, Collection<String> partitions) {
        if (partitions.isEmpty()) {
            return Map.of();
        }
        Query days = Query.of(
                "SELECT toDate(min(number)) AS dayclose_day, %s AS id FROM numbers(%s) WHERE id IN %s GROUP BY id"
                        .formatted(detail.partitionOf("number"), Days.LAST.toEpochDay() + 1, Sql.array(partitions)));
        return session.remembering().query(days).stream()
                .collect(toMap(row -> row.text("id"), row -> row.date("dayclose_day")));
    }
}
