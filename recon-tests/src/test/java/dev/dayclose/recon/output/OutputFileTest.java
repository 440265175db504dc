package dev.dayclose.recon.output;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dayclose.core.client.ConfigurationException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OutputFileTest {
    @TempDir
    Path directory;

    @Test
    void aReaderOfTheOldFileSeesAllOfItAndNothingIsLeftOver() throws IOException {
        Path file = directory.resolve("dayclose.prom");
        OutputFile.requireWritable(file);
        assertThat(directory).isEmptyDirectory();
        OutputFile.write(file, "old");
        try (InputStream reader = Files.newInputStream(file)) {
            OutputFile.write(file, "new");
            assertThat(reader).hasContent("old");
        }
        assertThat(file).hasContent("new");
        assertThat(directory.toFile().list()).containsExactly("dayclose.prom");
    }

    @Test
    void writesThroughALink() throws IOException {
        Path file = Files.createFile(directory.resolve("page.html"));
        OutputFile.write(Files.createSymbolicLink(directory.resolve("latest.html"), file), "new");
        assertThat(file).hasContent("new");
    }

    @Test
    void refusesADirectoryAndAMissingOne() {
        assertThatThrownBy(() -> OutputFile.requireWritable(directory))
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContaining("not a regular file");
        assertThatThrownBy(() -> OutputFile.requireWritable(directory.resolve("missing/page.html")))
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContaining("missing does not exist");
    }
}
