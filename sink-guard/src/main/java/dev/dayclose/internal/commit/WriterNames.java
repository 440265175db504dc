package dev.dayclose.internal.commit;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Optional;
import java.util.UUID;

/**
 * Names a writer, and so its tokens. A name is random, unless the writer hands over its whole input at once, as in
 * BATCH mode. Flink may run such a writer again after its batches were committed, so its name follows from its task and
 * its bytes: the same output is then recognised, and a different one is noticed.
 */
public final class WriterNames {
    private static final char SEPARATOR = '_';

    private WriterNames() {}

    public static String random() {
        return UUID.randomUUID().toString();
    }

    /** The task's text must differ between submissions, sinks and subtasks, and be the same in each attempt. */
    public static String ofWholeInput(String task, byte[] digest) {
        return UUID.nameUUIDFromBytes(task.getBytes(StandardCharsets.UTF_8)).toString()
                + SEPARATOR
                + HexFormat.of().formatHex(digest, 0, 16);
    }

    /** What all attempts of a writer of its whole input have in front; empty for any other writer. */
    public static Optional<String> taskPrefix(String writer) {
        int at = writer.indexOf(SEPARATOR);
        return at < 0 ? Optional.empty() : Optional.of(writer.substring(0, at + 1));
    }
}
