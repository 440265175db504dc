package dev.dayclose.recon.output;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.TableResult;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TextOutputTest {
    private final TextOutput plain = new TextOutput(TextOutput.Colour.OFF);

    @Test
    void aThousandQuietDaysTakeOneRow() {
        assertThat(plain.run(Samples.night())).isEqualTo("""
                REPORT    DAY                                   OUTCOME    DRIFTED KEYS  EXCESS rows  EXCESS amount
                shop.rpt  2023-06-12 to 2026-03-07 (1000 days)  unchanged             0            -              -
                shop.rpt  2026-03-08                            rebuilt             512         +700     +351234.56
                shop.rpt  2026-03-09                            held                512         +700     +351234.56
                    It would fall too far.
                shop.rpt  2026-03-10                            open                  -            -              -
                Not compared in shop.rpt: p99

                shop.events: 1 held, 1 rebuilt, 1 open, 1000 unchanged. This needs attention.
                """);
    }

    @Test
    void statusShowsDaysAndPipelines() {
        assertThat(plain.status(Samples.night()))
                .hasLineCount(15)
                .contains("2026-03-10                            open    open\n    settlements is behind.\n")
                .contains("settlements  running  yes         2026-03-10 23:00:00  2026-03-11 01:00:00\n")
                .endsWith("1002 days closed, 1 open. Last successful run: none.\n");
    }

    @Test
    void colourMovesNothing() {
        String coloured = new TextOutput(TextOutput.Colour.ON).run(Samples.night());
        assertThat(coloured).contains("\033[31mheld\033[0m");
        assertThat(coloured.replaceAll("\033\\[\\d+m", "")).isEqualTo(plain.run(Samples.night()));
    }

    @Test
    void dataCannotDriveTheTerminal() {
        for (String text : List.of(plain.run(Samples.hostile()), plain.status(Samples.hostile()))) {
            assertThat(text)
                    .doesNotContain("\033", "\nsecond line")
                    .contains("Problem: <script>", "\\u001b[2J\\nsecond line");
        }
    }

    @Test
    void saysSoWhenNothingWasCompared() {
        assertThat(plain.run(Samples.table(List.of(), "p", List.of())))
                .isEqualTo("shop.events: no day was compared.\n");
    }

    @Test
    void aReasonIsPrintedOnceForARunOfDays() {
        List<DayResult> results = Stream.of(0, 1)
                .map(Samples.DAY::plusDays)
                .map(day -> Samples.result(day, Outcome.HELD, Samples.drift(), "It is old. Pass --day " + day + "."))
                .toList();
        assertThat(plain.run(Samples.table(results, "p", List.of())))
                .containsOnlyOnce("It is old.")
                .contains("    2026-03-08 to 2026-03-09: It is old. Pass --day DAY.\n");
    }

    @Test
    void statusSaysWhyADayIsPending() {
        List<TableResult> tables = Samples.table(
                List.of(Samples.result(Samples.DAY, Outcome.PENDING, Drift.NONE, "It waits for April.")),
                "p",
                List.of());
        assertThat(List.of(plain.status(tables), JsonOutput.status(tables)))
                .allSatisfy(text ->
                        assertThat(text).contains("It waits for April.").doesNotContain("Every pipeline is past it."));
    }
}
