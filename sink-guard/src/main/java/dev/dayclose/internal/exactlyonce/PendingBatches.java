package dev.dayclose.internal.exactlyonce;

import dev.dayclose.core.time.Clock;
import dev.dayclose.internal.batch.Batch;
import dev.dayclose.internal.batch.Payload;
import dev.dayclose.internal.commit.SinkState;
import dev.dayclose.internal.commit.WriterNames;
import dev.dayclose.internal.shared.SharedValues;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.connector.sink2.InitContext;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.jspecify.annotations.Nullable;

/**
 * One writer's batches that are not yet committed. What does not fit in memory or in a checkpoint goes to files. Batches
 * that it has handed over count too, because they pile up in the committer while checkpoints fail. Flink does not tell a
 * writer of commits, so on reaching the limit it asks the commit log.
 */
final class PendingBatches {
    private static final int MOST_REMEMBERED = 1000;

    /** Flink copies the batches several times for a checkpoint, so all subtasks together keep this share of the heap. */
    private static final int HEAP_SHARE = 8;

    /** For what a checkpoint holds besides the batches. */
    private static final int RESERVED_BYTES = 64 * 1024;

    /** A savepoint that was taken just before a failover still refers to the files of the attempt that failed. */
    private static final Duration KEEP_LEFTOVERS = Duration.ofHours(1);

    private final RowOptions<?> options;
    private final SinkState state;
    private final SharedValues shared;
    private final TaskInfo task;
    private final long capacity;
    private final @Nullable String directory;

    /** What the files of this sink in this job have in front. Their subtask and their writer follow. */
    private final String prefix;

    private final FlinkSpillFiles files = new FlinkSpillFiles();
    private final String writer = WriterNames.random();
    private final List<Batch> held = new ArrayList<>();

    /** The bytes in memory of each hand-over, by the number of its last batch. */
    private final NavigableMap<Long, Long> handedOver = new TreeMap<>();

    private long nextNumber = 1;
    private long memory;
    private Instant sweepAt = Clock.MONOTONIC.now().plus(KEEP_LEFTOVERS);

    /** The sink's name must differ between the sinks of a job, and be the same in each attempt. */
    PendingBatches(RowOptions<?> options, SinkState state, SharedValues shared, InitContext context, String sink) {
        CheckpointStorage storage = CheckpointStorage.of(context);
        String job = context.getJobInfo().getJobId().toString();
        this.options = options;
        this.state = state;
        this.shared = shared;
        this.task = context.getTaskInfo();
        this.capacity = storage.capacity() - RESERVED_BYTES;
        this.directory = options.spillDirectory() != null || storage.directory() == null
                ? options.spillDirectory()
                : storage.directory() + "/" + job + "/dayclose";
        this.prefix = "dayclose-" + UUID.nameUUIDFromBytes(sink.getBytes(StandardCharsets.UTF_8)) + "_";
        writersInJvm().incrementAndGet();
    }

    private AtomicInteger writersInJvm() {
        return shared.get("writers", AtomicInteger::new);
    }

    String writer() {
        return writer;
    }

    /** The number of the first batch that has not been handed over. */
    long nextNumber() {
        return nextNumber;
    }

    void add(Batch batch, byte[] bytes) throws IOException {
        if (memory + bytes.length > limit() || handedOver.size() >= MOST_REMEMBERED) {
            forgetCommitted();
        }
        if (directory != null && memory + bytes.length > limit()) {
            String name =
                    prefix + task.getIndexOfThisSubtask() + "_" + writer + "_" + (nextNumber + held.size()) + ".batch";
            held.add(batch.with(files.write(directory, name, bytes)));
            return;
        }
        memory += bytes.length;
        held.add(batch);
        // Those that were handed over may yet be committed before the next checkpoint.
        if (directory == null && memory > limit()) {
            requireRoomFor(heldBytes());
        }
    }

    private long limit() {
        long limit = Math.min(options.memoryLimit(), capacity);
        return directory == null
                ? limit
                : Math.min(
                        limit,
                        Runtime.getRuntime().maxMemory()
                                / HEAP_SHARE
                                / writersInJvm().get());
    }

    /** A restart would read the same rows again and fail again. */
    private void requireRoomFor(long bytes) {
        if (bytes > limit()) {
            throw new SuppressRestartsException(
                    new IOException(
                            "Pipeline " + options.guard().pipeline() + " has more than "
                                    + new MemorySize(limit()).toHumanReadableString()
                                    + " of compressed rows waiting for a checkpoint in one subtask, which is "
                                    + (capacity < options.memoryLimit()
                                            ? "all that Flink's checkpoint storage in memory takes"
                                            : "the sink's memory limit")
                                    + ". Set execution.checkpointing.dir, also in BATCH mode, or give the sink a spill directory. The rest then waits in files there."));
        }
    }

    private void forgetCommitted() {
        if (handedOver.isEmpty()) {
            return;
        }
        long committed = state.retries()
                .call(() -> state.log().position(writer, handedOver.lastKey(), SinkState.BRIEF_WAIT))
                .committed();
        NavigableMap<Long, Long> done = handedOver.headMap(committed, true);
        memory -= done.values().stream().mapToLong(Long::longValue).sum();
        done.clear();
    }

    private long heldBytes() {
        return held.stream().mapToLong(batch -> batch.payload().memory()).sum();
    }

    List<Batch> handOver() {
        if (directory == null && memory > limit()) {
            forgetCommitted();
            requireRoomFor(memory);
        }
        List<Batch> batches = List.copyOf(held);
        long bytes = heldBytes();
        held.clear();
        nextNumber += batches.size();
        if (bytes > 0) {
            handedOver.put(nextNumber - 1, bytes);
        }
        return batches;
    }

    /** Deletes leftovers, once they are old enough. */
    void checkpointTaken() {
        if (Clock.MONOTONIC.now().isAfter(sweepAt)) {
            deleteLeftovers();
        }
    }

    /**
     * Deletes the files of this job's earlier attempts. All restored batches must have been committed, as they are once
     * Flink takes a checkpoint. After a rescaling, each subtask also looks after some that no longer exist.
     */
    void deleteLeftovers() {
        sweepAt = Instant.MAX;
        if (directory != null) {
            files.deleteAll(
                    directory,
                    name -> name.startsWith(prefix)
                            && !name.contains(writer)
                            && Integer.parseInt(name.split("_", -1)[1]) % task.getNumberOfParallelSubtasks()
                                    == task.getIndexOfThisSubtask());
        }
    }

    /** Deletes the files that no checkpoint can refer to. */
    void discard() {
        writersInJvm().decrementAndGet();
        for (Batch batch : held) {
            if (batch.payload() instanceof Payload.Spilled file) {
                files.delete(file);
            }
        }
        held.clear();
    }
}
