package dev.dayclose.recon.output;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class MetricsOutputTest {

    @Test
    void givesSuccessOpenDaysOutcomesAndExcess() {
        String report = "{table=\"shop.events\",report=\"shop.rpt\"";
        assertThat(MetricsOutput.run(Samples.night()).lines())
                .contains(
                        "dayclose_last_success_timestamp_seconds{table=\"shop.events\"} 0",
                        "dayclose_exit_code{table=\"shop.events\"} 1",
                        "dayclose_oldest_open_day_end_timestamp_seconds{table=\"shop.events\"} "
                                + midnight("2026-03-11"),
                        "dayclose_newest_verified_day_end_timestamp_seconds" + report + "} " + midnight("2026-03-09"),
                        "dayclose_outcomes" + report + ",outcome=\"unchanged\"} 1000",
                        "dayclose_outcomes" + report + ",outcome=\"failed\"} 0",
                        "dayclose_excess" + report + ",outcome=\"held\",column=\"amount\"} 351234.56",
                        "dayclose_rebuilt_timestamp_seconds" + report + ",day=\"2026-03-08\"} "
                                + Samples.NOW.getEpochSecond());
    }

    @Test
    void aNameCannotLeaveItsLabel() {
        String label = "\\w+=\"(?:[^\"\\\\]|\\\\[\"\\\\])*\"";
        assertThat(MetricsOutput.run(Samples.hostile()).lines().filter(line -> !line.startsWith("# ")))
                .isNotEmpty()
                .allMatch(Pattern.compile("\\w+\\{" + label + "(," + label + ")*} \\d+")
                        .asMatchPredicate());
    }

    @Test
    void hasEveryMetricThatTheAlertsUse() throws IOException {
        String rules = Files.readString(Path.of("../deploy/prometheus/alerts.yml"));
        assertThat(Pattern.compile("\\bdayclose_\\w+").matcher(rules).results())
                .isNotEmpty()
                .allSatisfy(
                        name -> assertThat(MetricsOutput.run(Samples.night())).contains("\n" + name.group() + "{"));
    }

    private static long midnight(String day) {
        return LocalDate.parse(day).atStartOfDay(ZoneOffset.UTC).toEpochSecond();
    }
}
