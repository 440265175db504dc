package dev.dayclose.internal.exactlyonce;

import dev.dayclose.internal.batch.Payload;
import dev.dayclose.internal.commit.SpillFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.util.List;
import java.util.function.Predicate;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps batches in files on any of Flink's file systems. */
final class FlinkSpillFiles implements SpillFiles {
    private static final Logger LOG = LoggerFactory.getLogger(FlinkSpillFiles.class);

    /** Deletes the files in a directory that have such a name. What cannot be listed or deleted stays. */
    void deleteAll(String directory, Predicate<String> names) {
        try {
            Path path = new Path(directory);
            FileStatus[] files =
                    path.getFileSystem().exists(path) ? path.getFileSystem().listStatus(path) : null;
            for (FileStatus file : files == null ? List.<FileStatus>of() : List.of(files)) {
                if (names.test(file.getPath().getName())) {
                    path.getFileSystem().delete(file.getPath(), false);
                }
            }
        } catch (IOException e) {
            LOG.warn("Spilled batches of earlier attempts may be left in {}: {}", directory, e.getMessage());
        }
    }

    Payload.Spilled write(String directory, String name, byte[] bytes) throws IOException {
        Path relative = new Path(directory, name);
        Path path = relative.makeQualified(relative.getFileSystem());
        try (OutputStream out = path.getFileSystem().create(path, FileSystem.WriteMode.NO_OVERWRITE)) {
            out.write(bytes);
        } catch (IOException e) {
            throw new IOException(
                    "A batch cannot be spilled to " + directory + ". Name a directory that every TaskManager can"
                            + " write.",
                    e);
        }
        return new Payload.Spilled(path.toUri().toString(), bytes.length);
    }

    @Override
    public byte[] read(Payload.Spilled file) throws IOException {
        Path path = pathOf(file);
        try (InputStream in = path.getFileSystem().open(path)) {
            byte[] bytes = new byte[file.size()];
            int found = in.readNBytes(bytes, 0, bytes.length);
            if (found != file.size()) {
                throw new IOException("It has " + found + " bytes, but " + file.size() + " were written.");
            }
            return bytes;
        } catch (IOException e) {
            throw new IOException(
                    "The spilled batch " + path + " cannot be read, and dayclose_commits does not show it as committed."
                            + " If a replica of that table is behind, let it catch up. Otherwise make the file available to"
                            + " every TaskManager, or restore another checkpoint.",
                    e);
        }
    }

    @Override
    public void delete(Payload.Spilled file) {
        Path path = pathOf(file);
        try {
            path.getFileSystem().delete(path, false);
        } catch (IOException e) {
            LOG.warn("The spilled batch {} is no longer needed, but could not be deleted: {}", path, e.getMessage());
        }
    }

    private static Path pathOf(Payload.Spilled file) {
        return new Path(URI.create(file.path()));
    }
}
