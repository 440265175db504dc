package dev.dayclose.recon.output;

import dev.dayclose.core.client.ConfigurationException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.UUID;

/** A file that is replaced in one step, so that a scraper or a browser never reads half of it. */
public final class OutputFile {
    private OutputFile() {}

    /** Fails now if {@link #write} would fail after the run. Leaves nothing behind. */
    public static void requireWritable(Path file) {
        try {
            Files.delete(Files.createFile(draftOf(target(file))));
        } catch (IOException e) {
            throw unwritable(file, e.toString());
        }
    }

    public static void write(Path file, String content) {
        try {
            Path target = target(file);
            Path draft = draftOf(target);
            try {
                // Unlike a temporary file, this one follows the umask, so a scraper under another user can read it.
                Files.write(
                        draft,
                        content.getBytes(StandardCharsets.UTF_8),
                        StandardOpenOption.CREATE_NEW,
                        StandardOpenOption.DSYNC);
                Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(draft);
            }
        } catch (IOException e) {
            throw unwritable(file, e.toString());
        }
    }

    /** Follows links, and refuses what a rename would destroy rather than fill, such as a device. */
    private static Path target(Path file) throws IOException {
        if (Files.exists(file)) {
            if (!Files.isRegularFile(file)) {
                throw unwritable(file, "it is not a regular file");
            }
            return file.toRealPath();
        }
        Path absolute = file.toAbsolutePath();
        Path directory = absolute.getParent();
        if (directory == null || !Files.isDirectory(directory)) {
            throw unwritable(file, "the directory " + directory + " does not exist");
        }
        return absolute;
    }

    private static Path draftOf(Path target) {
        return target.resolveSibling(".dayclose-" + UUID.randomUUID() + ".tmp");
    }

    private static ConfigurationException unwritable(Path file, String why) {
        return new ConfigurationException("Cannot write " + file + ": " + why
                + ". Name a file in a directory that exists and that this user may write.");
    }
}
