package dev.dayclose.recon.output;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import java.util.List;
import org.junit.jupiter.api.Test;

class HtmlOutputTest {

    @Test
    void aDriftedDayLinksToItsHoursAndWorstKeys() {
        assertThat(HtmlOutput.page(Samples.night()))
                .contains(
                        "<a class=\"day rebuilt\" href=\"#day-1\" title=\"2026-03-08: rebuilt\">",
                        "<article id=\"day-1\">")
                .contains("<title>09:00 +720</title>", "<title>23:00 -20</title>", "class=\"below\"")
                .contains("<td>('2026-03-08 09:30:00',7)</td>", ">300700<", "Not compared in shop.rpt: p99")
                .contains("<summary>31 earlier months</summary>")
                .doesNotContain("http:", "https:", "src=", "url(");
    }

    @Test
    void dataStaysText() {
        assertThat(HtmlOutput.page(Samples.hostile()))
                .doesNotContain("<script", "\"x\"", "\033")
                .contains("&lt;script&gt;alert(&quot;x&quot;)");
    }

    @Test
    void aReopenedDayIsNotShownAsEqual() {
        DayResult earlier = Samples.plain(Samples.DAY.plusDays(2), Outcome.CLEAN);
        assertThat(HtmlOutput.page(Samples.table(List.of(earlier), "p", List.of())))
                .contains("class=\"day open\"")
                .doesNotContain("class=\"day clean\"");
    }
}
