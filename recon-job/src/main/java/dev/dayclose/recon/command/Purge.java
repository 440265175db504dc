package dev.dayclose.recon.command;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ReportCatalog;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.Refusal;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.recon.adapter.Target;
import dev.dayclose.recon.adapter.Wiring;
import dev.dayclose.recon.server.Grants;
import dev.dayclose.recon.store.KeyValues;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Drops the backups of some days, and removes the key values from all that is stored about them. What an unfinished repair needs stays. */
public final class Purge {
    private Purge() {}

    /**
     * Hands over a line for each thing that it has done.
     *
     * @throws BlockedException if something is left, once all the rest is gone
     */
    public static void run(Wiring table, List<LocalDate> days, Consumer<String> done) {
        Grants.requireForPurge(table.session(), table.target().stateDatabase());
        List<Reason> left = new ArrayList<>(table.target().cluster().missingShards());
        Set<String> lost = new TreeSet<>();
        for (Target target : EachShard.andAllTogether(table.target())) {
            try (Wiring shard = new Wiring(target)) {
                purge(shard, days, lost, left);
            } catch (BlockedException e) {
                left.add(e.reason());
            }
        }
        lost.forEach(done);
        left.stream().distinct().reduce(Reason::and).ifPresent(reason -> {
            throw new BlockedException(reason);
        });
        done.accept("Purged the backups and the stored key values of " + days.size() + " day(s) of " + table.name()
                + "." + (lost.isEmpty() ? " No rebuild was left to undo." : ""));
    }

    private static void purge(Wiring shard, List<LocalDate> days, Set<String> lost, List<Reason> left) {
        Ports ports = shard.ports();
        Set<LocalDate> listed = listedDays(shard, days);
        List<String> ended = new ArrayList<>();
        // It needs every replica to answer, and it removes what dead runs have staged.
        shard.gate().caughtUp(List.of(Scope.of(shard.name(), "")));
        shard.cleanup().run();
        List<RepairRecord> repairs = ports.stored().repairsSince(Instant.EPOCH);
        Set<TableName> backups = repairs.stream()
                .flatMap(repair -> Stream.ofNullable(repair.backup()))
                .map(RepairRecord.Backup::table)
                .collect(toSet());
        if (ports.scratch().list().stream().anyMatch(table -> !backups.contains(table.name()))) {
            left.add(Refusal.PURGE_DURING_RUN.with());
        }
        for (RepairRecord repair : repairs) {
            RepairRecord.Backup backup = repair.backup();
            if (!repair.touches(days)) {
                continue;
            }
            if (repair.isUnverified()) {
                left.add(Refusal.PURGE_OF_UNVERIFIED.with(repair.report(), repair.repairedDays()));
                continue;
            }
            ended.add(repair.id());
            listed.addAll(repair.repairedDays());
            if (backup != null && ports.scratch().exists(backup.table())) {
                if (!ports.scratch().dropEverywhere(backup.table())) {
                    left.add(Refusal.PURGE_INCOMPLETE.with(backup.table()));
                }
                lost.add("The rebuild of " + repair.report() + " for "
                        + repair.repairedDays().stream()
                                .map(LocalDate::toString)
                                .collect(joining(", ")) + " can no longer be undone.");
            }
        }
        new KeyValues(shard.storedRows())
                .purge(listed, ended)
                .forEach(table -> left.add(Refusal.PURGE_INCOMPLETE.with(table)));
    }

    /** A report that is keyed by week or month has a day's rows stored under another day. */
    private static Set<LocalDate> listedDays(Wiring shard, List<LocalDate> days) {
        Set<LocalDate> listed = new HashSet<>(days);
        for (TableName report : shard.reports().reports()) {
            if (shard.reports()
                            .layOut(
                                    report,
                                    Map.of(),
                                    Set.copyOf(List.of(days.get(0), days.get(days.size() - 1))),
                                    Set.of(),
                                    shard.today())
                    instanceof ReportCatalog.Entry.LaidOut entry) {
                entry.layout().segments().stream()
                        .filter(segment -> !Collections.disjoint(segment.days(), days))
                        .forEach(segment -> listed.add(segment.day()));
            }
        }
        return listed;
    }
}
