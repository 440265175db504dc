package dev.dayclose.recon.adapter;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Distribution;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.recon.schema.DetailTable;
import dev.dayclose.recon.server.Cluster;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Finds the days on which copies or versions of one row lie on different shards. Nothing folds those, so each shard
 * would equal its own truth. It goes by the stored rows, since a key or the weights may have been other ones before.
 */
public record CopiesAcrossShards(JobClient session, Node node, Cluster cluster, DetailTable detail) {

    /**
     * What makes two rows the same.
     *
     * @param hash of a row that has such an identity
     * @param applies a condition for those rows
     * @param columns those in which two such rows are certain to agree
     */
    private record Identity(String hash, String applies, Set<String> columns) {}

    /** How many rows of each of these days are on several shards. Days without any are left out. */
    public Map<LocalDate, Long> count(Set<LocalDate> days) {
        Map<LocalDate, Long> copies = new TreeMap<>();
        for (Identity identity : identities()) {
            if (!detail.daysAreIndependent()) {
                copies.putAll(onSeveralShards(identity.hash, identity.applies));
                continue;
            }
            Set<LocalDate> unproven = slot(identity)
                    .map(slot -> onSeveralShards("(" + slot + ", " + epochDay() + ")", detail.within(days))
                            .keySet())
                    .orElse(days);
            unproven.forEach(day -> copies.putAll(
                    onSeveralShards(identity.hash, identity.applies + " AND " + detail.within(Set.of(day)))));
        }
        copies.keySet().retainAll(days);
        return copies;
    }

    /** Changes with what counts as a copy. */
    public String definition() {
        return identities().stream().map(Identity::hash).collect(joining());
    }

    private List<Identity> identities() {
        List<Identity> identities = new ArrayList<>();
        if (detail.folds()) {
            List<Tokens> key = detail.table().sortingKeyElements();
            identities.add(new Identity(
                    key.stream()
                            .map(element -> ", ifNull(sipHash128(" + element.sql() + "), toFixedString('', 16))")
                            .collect(joining("", "sipHash128(0", ")")),
                    "1",
                    detail.table().sortingColumns()));
        }
        detail.folding()
                .rowId()
                .ifPresent(rowId -> identities.add(new Identity(
                        rowId.hash(),
                        rowId.isPresent(),
                        rowId.columns().stream().map(Column::name).collect(toSet()))));
        return identities;
    }

    /**
     * A sharding key that follows from the identity gives copies the same slot. If no slot is on two shards, no row is,
     * and each shard can show that without sending its rows.
     */
    private Optional<String> slot(Identity identity) {
        Set<String> sortingKey =
                detail.table().sortingKeyElements().stream().map(Tokens::sql).collect(toSet());
        return cluster.distributions().stream()
                .filter(each -> each.local().equals(detail.name()))
                .filter(each -> {
                    Set<String> read = detail.table().columnsIn(each.shardingKey());
                    return !read.isEmpty()
                            && (identity.columns.containsAll(read)
                                    || (detail.folding().rowId().isEmpty() && sortingKey.contains(each.shardingKey())))
                            && each.firstVolatileFunction(session, detail.table(), column -> true)
                                    .isEmpty();
                })
                .map(each -> "toUInt64(" + each.shardingKey() + ") % "
                        + Math.max(
                                1,
                                each.shards().stream()
                                        .mapToLong(Distribution.Shard::weight)
                                        .sum()))
                .findFirst();
    }

    private Map<LocalDate, Long> onSeveralShards(String value, String condition) {
        String rows = "SELECT " + value + " AS dayclose_value, " + epochDay() + " AS dayclose_day FROM "
                + detail.name().sql() + " WHERE " + condition;
        Query query = Query.of("""
                SELECT arrayJoin(days) AS day, count() AS found
                FROM (SELECT %s AS days FROM %s GROUP BY dayclose_value HAVING min(_shard_num) != max(_shard_num))
                GROUP BY day""".formatted(
                                detail.daysAreIndependent() ? "[any(dayclose_day)]" : "groupUniqArray(dayclose_day)",
                                Cluster.onEachShard(cluster.name(), rows)))
                .setting("distributed_aggregation_memory_efficient", "1")
                .setting("skip_unavailable_shards", cluster.outOfReach().isEmpty() ? "0" : "1");
        return session.scan(node, query, "looking for copies on different shards").stream()
                .collect(toMap(row -> LocalDate.ofEpochDay(row.number("day")), row -> row.number("found")));
    }

    private String epochDay() {
        return detail.axis().indexed().epochDay();
    }
}
