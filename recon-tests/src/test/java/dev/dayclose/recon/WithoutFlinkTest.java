package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.recon.cli.Dayclose;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A table that no guarded pipeline writes: the first look, and {@code --close-after}. */
class WithoutFlinkTest extends OnOneNode {
    @BeforeEach
    void load() {
        Events.create(db, Events.DAILY, Events.BY_DAY);
        Events.insert(db, Events.PER_DAY, Events.PER_DAY);
    }

    @Test
    void aReaderGetsAFirstLookAndNothingIsCreated(@TempDir Path folder) throws IOException {
        Dayclose reader = Dayclose.on(db).as("reader");
        String tables = db.query("SHOW TABLES FROM {db}");
        assertThat(reader.succeed("run", "--dry-run", "--settle", "10m"))
                .contains("1 clean", "not known to be closed", "Nothing drifted");

        Events.insert(db, Events.PER_DAY, 9);
        Path page = folder.resolve("look.html");
        Dayclose.Output look = reader.command("run", "--dry-run", "--html", page.toString());

        assertThat(look.exitCode()).isEqualTo(1);
        assertThat(look.out())
                .contains(
                        "rpt drifted on 1 day, in 3 keys; n by +9 (+3.1%)",
                        "Next: ", "--day 2026-03-08", "--close-after");
        assertThat(Files.readString(page)).contains("not known to be closed", "n by +9");
        assertThat(reader.command("diff", "--day", "2026-03-08").out()).contains("3 keys drifted");
        assertThat(db.query("SHOW TABLES FROM {db}")).isEqualTo(tables);
    }

    @Test
    void aDayClosesSomeTimeAfterItsEndUnlessItIsUnsettledOrAPipelineIsBehind() {
        Dayclose dayclose = Dayclose.on(db);
        Events.insert(db, Events.PER_DAY, 9);

        assertThat(dayclose.expect("open").problems())
                .singleElement()
                .asString()
                .contains("--close-after");
        assertThat(reason(dayclose.expect("open", "--close-after", "9999d"), 0)).contains("--close-after");
        assertThat(reason(dayclose.expect("open", "--close-after", "2h", "--settle", "1h"), 0))
                .contains("--settle");
        assertThat(dayclose.expect("rebuilt", "--close-after", "2h").exitCode()).isZero();

        dayclose.closeThrough(Dayclose.DAY_1);
        db.query("""
                INSERT INTO {db}.dayclose_watermarks (detail, pipeline, kind, version, seen, run, parallelism, phase, watermark, reached, flink_watermarks)
                VALUES ('{db}.events', 'behind', 'subtask', 1, now(), 'a', 1, 'running', '2026-03-08 12:00:00', '2026-03-08 12:00:00', true)""");
        assertThat(reason(dayclose.expect("open", "--close-after", "2h"), 0)).contains("behind");
    }
}
