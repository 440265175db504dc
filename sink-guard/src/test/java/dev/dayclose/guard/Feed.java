package dev.dayclose.guard;

import java.time.Instant;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** A source that a test feeds by hand, with a queue for each subtask. It forgets what it has emitted. */
final class Feed implements Source<Event, SourceSplit, Boolean> {
    private static final long serialVersionUID = 1;
    private static final Map<String, Deque<Step>> QUEUES = new ConcurrentHashMap<>();

    private final String id = UUID.randomUUID().toString();

    private interface Step extends Function<ReaderOutput<Event>, InputStatus> {}

    void rows(int subtask, Event... events) {
        add(subtask, output -> Arrays.stream(events).forEach(output::collect));
    }

    void watermark(int subtask, String instant) {
        add(
                subtask,
                output -> output.emitWatermark(
                        new Watermark(Instant.parse(instant).toEpochMilli())));
    }

    void fail(int subtask) {
        add(subtask, output -> {
            throw new IllegalStateException("The test fails this task.");
        });
    }

    void end(int subtask) {
        queue(subtask).add(output -> InputStatus.END_OF_INPUT);
    }

    boolean isDrained() {
        return QUEUES.entrySet().stream()
                .noneMatch(queue ->
                        queue.getKey().startsWith(id) && !queue.getValue().isEmpty());
    }

    private void add(int subtask, Consumer<ReaderOutput<Event>> action) {
        queue(subtask).add(output -> {
            action.accept(output);
            return InputStatus.MORE_AVAILABLE;
        });
    }

    private Deque<Step> queue(int subtask) {
        return QUEUES.computeIfAbsent(id + subtask, key -> new java.util.concurrent.ConcurrentLinkedDeque<>());
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<Event, SourceSplit> createReader(SourceReaderContext context) {
        Deque<Step> steps = queue(context.getIndexOfSubtask());
        return new SourceReader<>() {
            @Override
            public InputStatus pollNext(ReaderOutput<Event> output) {
                Step step = steps.poll();
                return step == null ? InputStatus.NOTHING_AVAILABLE : step.apply(output);
            }

            @Override
            public CompletableFuture<Void> isAvailable() {
                return new CompletableFuture<Void>().completeOnTimeout(null, 10, TimeUnit.MILLISECONDS);
            }

            @Override
            public List<SourceSplit> snapshotState(long checkpointId) {
                return List.of();
            }

            @Override
            public void start() {}

            @Override
            public void addSplits(List<SourceSplit> splits) {}

            @Override
            public void notifyNoMoreSplits() {}

            @Override
            public void close() {}
        };
    }

    @Override
    public SplitEnumerator<SourceSplit, Boolean> createEnumerator(SplitEnumeratorContext<SourceSplit> context) {
        return new SplitEnumerator<>() {
            @Override
            public Boolean snapshotState(long checkpointId) {
                return true;
            }

            @Override
            public void start() {}

            @Override
            public void handleSplitRequest(int subtask, String host) {}

            @Override
            public void addSplitsBack(List<SourceSplit> splits, int subtask) {}

            @Override
            public void addReader(int subtask) {}

            @Override
            public void close() {}
        };
    }

    @Override
    public SplitEnumerator<SourceSplit, Boolean> restoreEnumerator(
            SplitEnumeratorContext<SourceSplit> context, Boolean state) {
        return createEnumerator(context);
    }

    @Override
    public SimpleVersionedSerializer<SourceSplit> getSplitSerializer() {
        return new TextSerializer<>(SourceSplit::splitId, text -> () -> text);
    }

    @Override
    public SimpleVersionedSerializer<Boolean> getEnumeratorCheckpointSerializer() {
        return new TextSerializer<>(String::valueOf, Boolean::valueOf);
    }
}
