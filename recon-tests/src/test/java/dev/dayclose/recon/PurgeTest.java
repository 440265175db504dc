package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

class PurgeTest extends OnOneNode {
    private static final String PERSON = "o'\"brien]";

    private List<String> tablesThatNameThePerson() {
        return db.query("SHOW TABLES FROM {db}")
                .lines()
                .filter(table -> !table.equals("mv")
                        && db.query("SELECT * FROM {db}." + table).contains("brien"))
                .toList();
    }

    @Test
    void anErasedPersonIsGoneFromEveryTableAndOtherDaysCanStillBeUndone() {
        Dayclose dayclose = Events.load(db, Events.DAILY, """
                CREATE TABLE {db}.rpt (day Date, name String, n UInt64) ENGINE = SummingMergeTree ORDER BY (day, name);
                CREATE MATERIALIZED VIEW {db}.mv TO {db}.rpt AS SELECT toDate(ts) AS day, ifNull(region, '') AS name, count() AS n FROM {db}.events GROUP BY day, name;""");
        db.query("INSERT INTO {db}.events (ts, id, region) VALUES ('2026-03-08 12:00:01', 9999, '"
                + PERSON.replace("'", "\\'") + "')");
        Events.insert(db, 2 * Events.PER_DAY, 2);
        db.query("ALTER TABLE {db}.events DELETE WHERE id = 9999 SETTINGS mutations_sync = 1");
        dayclose.expect("rebuilt rebuilt", "--from", "2026-03-08", "--accept-deletes");
        assertThat(tablesThatNameThePerson()).hasSize(4).allMatch(table -> table.startsWith("dayclose_"));

        assertThat(dayclose.succeed("purge", "--from", "2026-03-08", "--to", "2026-03-08"))
                .contains("rpt for 2026-03-08 can no longer be undone");

        assertThat(tablesThatNameThePerson()).isEmpty();
        assertThat(dayclose.command("undo", "--day", "2026-03-08").err()).contains("purged");
        dayclose.expect("unchanged unchanged", "--from", "2026-03-08");
        dayclose.succeed("undo", "--day", "2026-03-09");
    }

    private Dayclose killedAt(Predicate<FaultProxy.Statement> statement) throws InterruptedException {
        Dayclose dayclose = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.insert(db, Events.PER_DAY, 4);
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            new MortalRun(proxy)
                    .killAfter(statement, () -> dayclose.via(proxy.url()).run("--day", "2026-03-08"));
        }
        return dayclose;
    }

    private static Dayclose.Output purge(Dayclose dayclose) {
        return dayclose.command("purge", "--from", "2026-03-08", "--to", "2026-03-08");
    }

    @Test
    void whatAnUnfinishedRepairNeedsStaysUntilItsReportIsGone() throws InterruptedException {
        Dayclose dayclose = killedAt(Sent::recordsRepair);

        assertThat(purge(dayclose).err()).contains("is not verified yet");
        assertThat(dayclose.scratch("backup")).hasSize(1);

        db.execute("DROP TABLE {db}.mv;\nDROP TABLE {db}.rpt;\n" + Events.BY_DAY.replace(".rpt", ".fresh"));
        assertThat(purge(dayclose).err()).doesNotContain("is not verified yet");
        assertThat(dayclose.scratch("backup")).isEmpty();
        dayclose.succeed("freeze", "--from", "2026-03-08", "--to", "2026-03-08", "--reason", "audit");
    }

    @Test
    void theScratchTablesOfARunThatMayStillBeAliveAreNotPassedOverInSilence() throws InterruptedException {
        Dayclose.Output purge = purge(killedAt(Sent::createsBackup));

        assertThat(purge.exitCode()).isEqualTo(1);
        assertThat(purge.err()).contains("Purge again");
    }
}
