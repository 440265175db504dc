package dev.dayclose.recon;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Dayclose;
import dev.dayclose.testkit.FaultProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Managed services answer differently from a stock server. The proxy rewrites statements to imitate each. */
class ManagedServiceTest extends OnOneNode {

    /** Blanks the definitions of some tables of this database, as Aiven does without CREATE TABLE on them. */
    private UnaryOperator<String> hiding(String condition) {
        String blanked = Stream.of("create_table_query", "engine_full", "as_select")
                .map(column -> "if(database = '%s' AND (%s), '', %s) AS %3$s".formatted(db.name(), condition, column))
                .collect(joining(", "));
        // Only servers newer than Aiven's have the target's columns.
        return sql -> sql.replace(
                "FROM system.tables",
                "FROM (SELECT * EXCEPT ('^target_') REPLACE (" + blanked + ") FROM system.tables)");
    }

    @Test
    void aViewWhoseTargetIsHiddenHoldsEveryReportBecauseItMayWriteOne(@TempDir Path folder) throws IOException {
        Dayclose direct = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.driftSecondDay(db);
        String other = "CREATE MATERIALIZED VIEW %1$s.refunds_mv TO %1$s.%2$s AS SELECT day, n FROM %1$s.refunds";
        db.execute("""
                CREATE TABLE {db}.refunds (day Date, n UInt64) ENGINE = Null;
                CREATE TABLE {db}.refunded (day Date, n UInt64) ENGINE = Null;
                CREATE MATERIALIZED VIEW {db}.own_table ENGINE = Memory AS SELECT n FROM {db}.refunds;""");
        db.query(other.formatted(db.name(), "refunded"));
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            Dayclose dayclose = direct.via(proxy.url());
            proxy.rewriteAll(hiding("1"));
            assertThat(dayclose.command("check").out())
                    .contains(
                            "GRANT CREATE TABLE ON " + db.name() + ".events TO",
                            "GRANT CREATE TABLE ON " + db.name() + ".mv TO");
            assertThat(reason(dayclose.expect("held held held"), 1))
                    .contains("GRANT CREATE TABLE ON " + db.name() + ".mv TO");

            proxy.rewriteAll(hiding("name IN ('refunds_mv', 'own_table')"));
            assertThat(reason(dayclose.expect("held held held"), 1))
                    .contains("hides which table", "GRANT CREATE TABLE ON " + db.name() + ".refunds_mv TO");

            Path file = folder.resolve("view.sql");
            String given = db.name() + ".refunds_mv=" + file;
            Files.writeString(file, other.formatted(db.name(), "rpt"));
            assertThat(reason(dayclose.expect("held held held", "--view-sql", given), 1))
                    .contains("refunds_mv cannot be recomputed");
            Files.writeString(file, other.formatted(db.name(), "refunded"));
            dayclose.expect("clean rebuilt clean", "--view-sql", given);
        }
    }

    @Test
    void tablesOnSharedStorageAreCheckedAndComparedButNotRepaired() {
        Dayclose direct = Events.load(db, Events.DAILY, Events.BY_DAY);
        Events.driftSecondDay(db);
        try (FaultProxy proxy = FaultProxy.start(db.server().urls())) {
            Dayclose dayclose = direct.via(proxy.url());
            proxy.rewriteAll(sql -> sql.replace(
                    "SELECT engine, engine_full,",
                    "SELECT concat('Shared', engine) AS engine, concat('Shared', engine_full) AS engine_full,"));

            assertThat(dayclose.succeed("check")).contains("Repair: none", "--dry-run");
            dayclose.expect("clean drifted clean", "--dry-run");
            Dayclose.Output refusal = dayclose.command("run");

            assertThat(refusal.exitCode()).isEqualTo(2);
            assertThat(refusal.err()).contains("is a SharedReplacingMergeTree table", "--dry-run");
            assertThat(proxy.statements())
                    .noneMatch(statement -> statement.sql().matches("(?s)(INSERT|CREATE|ALTER|DROP).*"))
                    .filteredOn(statement -> statement.sql().matches("(?s)SELECT.*`events` FINAL.*"))
                    .isNotEmpty()
                    .allMatch(scan -> "1".equals(scan.parameters().get("select_sequential_consistency")));
        }
    }

    @Test
    void anUpdateUnderAGivenDefinitionCanBeUndoneUnderIt(@TempDir Path folder) throws IOException {
        Dayclose direct = Events.load(db, Events.DAILY, Events.BY_DAY.replace("PARTITION BY day", ""));
        Events.driftSecondDay(db);
        String drifted = db.query("SELECT sum(n) FROM {db}.rpt");
        String given = db.name() + ".mv="
                + Files.writeString(folder.resolve("view.sql"), db.query("SHOW CREATE {db}.mv FORMAT TSVRaw"));
        try (FaultProxy proxy = FaultProxy.start(db.server().urls()).rewriteAll(hiding("name = 'mv'"))) {
            Dayclose dayclose = direct.via(proxy.url());
            dayclose.expect("clean rebuilt clean", "--view-sql", given);

            dayclose.succeed("undo", "--day", "2026-03-08", "--view-sql", given);
        }
        assertThat(db.query("SELECT sum(n) FROM {db}.rpt")).isEqualTo(drifted);
    }
}
