package dev.dayclose.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** Runs another program to its end. */
final class Commands {
    private Commands() {}

    static void run(Path directory, String... command) {
        String shown = String.join(" ", command);
        try {
            Path log = Files.createTempFile("dayclose-command", ".log");
            try {
                Process process = new ProcessBuilder(command)
                        .directory(directory.toFile())
                        .redirectErrorStream(true)
                        .redirectOutput(log.toFile())
                        .start();
                process.getOutputStream().close();
                if (!process.waitFor(15, TimeUnit.MINUTES)) {
                    process.destroyForcibly();
                    throw new IllegalStateException("'" + shown + "' did not end in 15 minutes.");
                }
                if (process.exitValue() != 0) {
                    throw new IllegalStateException(
                            "'" + shown + "' failed: " + Files.readString(log).strip());
                }
            } finally {
                Files.delete(log);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot run '" + shown + "'. Is " + command[0] + " installed and on PATH?", e);
        } catch (InterruptedException e) {
            throw Waiting.interrupted(e);
        }
    }
}
