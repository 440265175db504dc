package dev.dayclose.demo;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Another program, whose output goes to files. */
record Launched(Process process, Path outFile, Path errFile) implements AutoCloseable {
    static final Path ROOT = Path.of("..").toAbsolutePath().normalize();
    static final String VERSION = System.getProperty("dayclose.version");
    static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");

    /** The program gets PATH and the given variables, and no others. */
    static Launched start(Path directory, Map<String, String> variables, List<String> command) throws IOException {
        Path out = Files.createTempFile(directory, "out", ".log");
        Path err = Files.createTempFile(directory, "err", ".log");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile());
        builder.environment().keySet().retainAll(Set.of("PATH"));
        builder.environment().putAll(variables);
        return new Launched(builder.start(), out, err);
    }

    /** Waits for the program's end. */
    Launched exitsWith(int code) throws IOException, InterruptedException {
        boolean ended = process.waitFor(4, TimeUnit.MINUTES);
        close();
        assertThat(ended).as("ended: %s", all()).isTrue();
        assertThat(process.exitValue()).as(all()).isEqualTo(code);
        return this;
    }

    String out() throws IOException {
        return Files.readString(outFile);
    }

    String all() throws IOException {
        return out() + Files.readString(errFile);
    }

    /** Ends the program as a crash would. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
