package dev.dayclose.recon.adapter;

import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.recon.server.Replicas;
import java.util.List;

/** The mutations of a table that the server still lists, by the numbers that they give to its parts. */
record ListedMutations(List<Entry> entries) {
    /** @param partition empty if the number holds for all */
    record Entry(String partition, long number, boolean isRepair) {
        boolean isIn(Version.Blocks part) {
            return partition.isEmpty() || partition.equals(part.partition());
        }
    }

    static ListedMutations read(EvidenceQueries server, TableName table) {
        Query listed = Query.of("""
                SELECT id, number, position(command, 'dayclose_') > 0 AS own FROM system.mutations
                ARRAY JOIN block_numbers.partition_id AS id, block_numbers.number AS number WHERE %s""".formatted(Replicas.is("table", table)));
        return new ListedMutations(server.onEveryReplica(listed).stream()
                .map(row -> new Entry(row.text("id"), row.number("number"), row.flag("own")))
                .toList());
    }

    /** False too if a part has a new number that is not listed, as that of a lightweight update is not. */
    boolean onlyRepairsBetween(Version before, Version now) {
        boolean others = before.blocks().stream()
                .anyMatch(old -> entries.stream()
                        .anyMatch(entry -> !entry.isRepair && entry.isIn(old) && entry.number > old.dataVersion()));
        return !others
                && now.blocks().stream()
                        .filter(part -> part.mutation() >= 0
                                && before.blocks().stream()
                                        .noneMatch(old -> old.partition().equals(part.partition())
                                                && old.mutation() == part.mutation()))
                        .allMatch(part -> entries.stream()
                                .anyMatch(entry ->
                                        entry.isRepair && entry.isIn(part) && entry.number == part.mutation()));
    }
}
