package dev.dayclose.recon.server;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.engine.result.RepairMethod;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Finds missing privileges before anything is changed. */
public final class Grants {
    private Grants() {}

    /** Fails with the statements to run unless the user can repair these reports by the given method. */
    public static void requireForRepair(
            JobClient session, Topology topology, String stateDatabase, List<Table> reports, RepairMethod method) {
        topology.requireRepairable();
        String own = Sql.display(stateDatabase) + ".dayclose_*";
        Set<String> needed = new LinkedHashSet<>(List.of(
                "SELECT ON system.processes",
                "SELECT, INSERT, CREATE TABLE, DROP TABLE, ALTER DELETE ON " + own,
                "TABLE ENGINE ON MergeTree"));
        if (topology.shard() != null) {
            needed.add("SELECT ON system.distribution_queue");
        }
        reports.forEach(report -> needed.add("SELECT, INSERT, ALTER DELETE ON " + report.name()));
        if (method != RepairMethod.REPLACE_PARTITION) {
            reports.forEach(report -> needed.addAll(List.of(
                    "ALTER UPDATE ON " + report.name(),
                    "SELECT ON system.mutations",
                    "SELECT ON system.merges",
                    report.isReplicated() ? "TABLE ENGINE ON ReplicatedMergeTree" : "ALTER MOVE PARTITION ON " + own)));
        }
        require(session, needed, "may not rebuild reports, so nothing was changed. Pass --dry-run, or run: ");
    }

    public static void requireForPurge(JobClient session, String stateDatabase) {
        require(
                session,
                List.of("SELECT, DROP TABLE, ALTER UPDATE ON " + Sql.display(stateDatabase) + ".dayclose_*"),
                "may not purge, so nothing was changed. Run: ");
    }

    private static void require(JobClient session, Collection<String> needed, String refusal) {
        String user = session.access().endpoint().user();
        if (!session.isGranted(String.join(", ", needed))) {
            throw new ConfigurationException(needed.stream()
                    .filter(grant -> !session.isGranted(grant))
                    .map(grant -> "GRANT " + grant + " TO " + Sql.display(user) + ";")
                    .collect(joining(" ", "User " + user + " " + refusal, "")));
        }
    }
}
