package dev.dayclose.recon.adapter;

import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.recon.server.Replicas;
import java.util.List;

/** A table's entries in system.mutations. A part that a mutation has passed over carries that mutation's number. */
record ListedMutations(List<Entry> entries) {
    /** @param partition empty if the number holds for all partitions */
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

    /** Whether no mutation other than a repair's has passed over the parts between the two versions. */
    boolean onlyRepairsBetween(Version before, Version now) {
        return before.blocks().stream().noneMatch(this::hasLaterMutationByOthers)
                && now.blocks().stream()
                        .filter(part -> wasMutatedSince(before, part))
                        .allMatch(this::wasLastMutatedByARepair);
    }

    private boolean hasLaterMutationByOthers(Version.Blocks part) {
        return entries.stream()
                .anyMatch(entry -> !entry.isRepair && entry.isIn(part) && entry.number > part.dataVersion());
    }

    private static boolean wasMutatedSince(Version before, Version.Blocks part) {
        return part.mutation() >= 0
                && before.blocks().stream()
                        .noneMatch(
                                old -> old.partition().equals(part.partition()) && old.mutation() == part.mutation());
    }

    /** A lightweight update is never listed, so its number does not pass for a repair's. */
    private boolean wasLastMutatedByARepair(Version.Blocks part) {
        return entries.stream()
                .anyMatch(entry -> entry.isRepair && entry.isIn(part) && entry.number == part.mutation());
    }
}
