package dev.dayclose.recon.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;

class RunProgressTest {
    @Test
    void tellsThePositionAndTheTimeLeftAtMostEveryTenSeconds() {
        RunProgress progress = new RunProgress(400, Instant.EPOCH);
        assertThat(progress.after(1, Instant.ofEpochSecond(9))).isEmpty();
        assertThat(progress.after(2, Instant.ofEpochSecond(40)))
                .contains("Done 2 of 400 comparisons (0%); about 2 h 12 min left.");
        assertThat(progress.after(50, Instant.ofEpochSecond(45))).isEmpty();
        assertThat(progress.after(100, Instant.ofEpochSecond(60)))
                .contains("Done 100 of 400 comparisons (25%); about 3 min left.");
        assertThat(progress.after(300, Instant.ofEpochSecond(90)))
                .contains("Done 300 of 400 comparisons (75%); about 30 s left.");
        assertThat(progress.after(400, Instant.ofEpochSecond(900))).isEmpty();
    }
}
