package dev.dayclose.recon.cli;

import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Options that mean the same in several commands. */
final class SharedOptions {
    private SharedOptions() {}

    static final class Output {
        @Option(
                names = "--format",
                paramLabel = "table|json",
                defaultValue = "table",
                description = "Default: ${DEFAULT-VALUE}.")
        Format format;
    }

    static final class Page {
        @Option(names = "--html", paramLabel = "FILE", description = "Write a self-contained page.")
        @Nullable
        Path file;
    }

    static final class Settling {
        @Option(
                names = "--settle",
                paramLabel = "TIME",
                defaultValue = "10m",
                description = "A day stays open this long after a write. Default: ${DEFAULT-VALUE}.")
        Duration time;
    }
}
