package dev.dayclose.internal.exactlyonce;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;

/**
 * Lets a checkpoint's batches be inserted while the writer encodes the next rows.
 *
 * <p>Flink leaves batches out of the next checkpoint as soon as the committer returns, so that checkpoint must wait for
 * them. Only the writer hears of a checkpoint in time. So a commit runs in the background only while a writer on the
 * committer's own thread has promised to wait, and otherwise in the caller. Until the next checkpoint, the last one
 * still holds the batches.
 */
final class BackgroundCommits implements AutoCloseable {
    /** Flink starts a chain's operators on one thread, from the last to the first, so a writer follows its committer. */
    private static final ThreadLocal<Map.Entry<String, BackgroundCommits>> JUST_STARTED = new ThreadLocal<>();

    private final ExecutorService thread =
            Executors.newSingleThreadExecutor(new ExecutorThreadFactory("dayclose-commit"));
    private @Nullable Future<?> running;
    private boolean promised;

    /** For the committer of the sink with this name. */
    BackgroundCommits(String sink) {
        JUST_STARTED.set(Map.entry(sink, this));
    }

    /** For a writer, which must then {@link #await} before each checkpoint. Empty unless its committer is chained to it. */
    static Optional<BackgroundCommits> promiseToAwait(String sink) {
        Optional<BackgroundCommits> own = Optional.ofNullable(JUST_STARTED.get())
                .filter(started -> started.getKey().equals(sink))
                .map(Map.Entry::getValue);
        JUST_STARTED.remove();
        own.ifPresent(commits -> commits.promised = true);
        return own;
    }

    /** For a task that is ending, whose last commit no checkpoint will follow. */
    void withdrawPromise() {
        promised = false;
    }

    /** Runs a commit after the one before it. */
    void run(ThrowingRunnable<Exception> commit) throws IOException, InterruptedException {
        await();
        running = thread.submit(() -> {
            commit.run();
            return commit;
        });
        if (!promised) {
            await();
        }
    }

    /** Returns when every commit so far has succeeded. Once one has failed, it always throws. */
    void await() throws IOException, InterruptedException {
        try {
            if (running != null) {
                running.get();
            }
        } catch (ExecutionException e) {
            ExceptionUtils.rethrowIOException(e.getCause());
        }
    }

    /** Lets a failed commit fail the task without waiting for the next checkpoint. */
    void throwIfFailed() throws IOException, InterruptedException {
        if (running != null && running.isDone()) {
            await();
        }
    }

    /** A commit is still running only if the task has failed or is cancelled, and a restore then completes it. */
    @Override
    public void close() {
        JUST_STARTED.remove();
        thread.shutdownNow();
    }
}
