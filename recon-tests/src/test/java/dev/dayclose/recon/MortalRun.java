package dev.dayclose.recon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.testkit.FaultProxy;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** A run on its own thread that can be killed: from then on, nothing that it sends reaches a server. */
final class MortalRun {
    private final FaultProxy proxy;
    private final AtomicReference<Thread> thread = new AtomicReference<>();
    private final AtomicBoolean killed = new AtomicBoolean();

    MortalRun(FaultProxy proxy) {
        this.proxy = proxy;
    }

    /** For an interceptor. */
    FaultProxy.Action kill() {
        killed.set(true);
        proxy.refuseAll();
        thread.get().interrupt();
        return FaultProxy.Action.drop();
    }

    /** Kills the run when the first statement of a kind has had its effect, and before the run learns of it. */
    void killAfter(Predicate<FaultProxy.Statement> kind, Supplier<TableResult> run) throws InterruptedException {
        proxy.plantOnce(kind, FaultProxy.Interceptor.onReply(statement -> kill()));
        assertThat(run(run)).as("the result of the run that was to be killed").isEmpty();
    }

    /** Empty if the run was killed or could not start. */
    Optional<TableResult> run(Supplier<TableResult> run) throws InterruptedException {
        AtomicReference<TableResult> result = new AtomicReference<>();
        AtomicReference<RuntimeException> failure = new AtomicReference<>();
        killed.set(false);
        thread.set(new Thread(() -> {
            try {
                result.set(run.get());
            } catch (RuntimeException e) {
                failure.set(e);
            }
        }));
        thread.get().start();
        thread.get().join();
        proxy.intercept(new FaultProxy.Interceptor() {});
        proxy.acceptAll();
        if (!killed.get()
                && failure.get() != null
                && !(failure.get() instanceof ClickHouseException || failure.get() instanceof BlockedException)) {
            throw failure.get();
        }
        return killed.get() ? Optional.empty() : Optional.ofNullable(result.get());
    }
}
