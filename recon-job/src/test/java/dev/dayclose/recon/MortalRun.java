package dev.dayclose.recon;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.testkit.FaultProxy;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** A run on its own thread that can be killed: from then on, nothing that it sends reaches a server. */
final class MortalRun {
    /** On shards, state is written through a table function. */
    static final String INTO = "INSERT INTO [^\\n]*dayclose_";

    private final FaultProxy proxy;
    private final AtomicReference<Thread> thread = new AtomicReference<>();
    private final AtomicBoolean killed = new AtomicBoolean();

    MortalRun(FaultProxy proxy) {
        this.proxy = proxy;
    }

    /** For an interceptor. */
    FaultProxy.Action kill() {
        killed.set(true);
        thread.get().interrupt();
        proxy.refuseAll();
        return FaultProxy.Action.drop();
    }

    /** Lets so many writes pass, counted from the one that records a swap's intent, and kills the run after the next. */
    void killAfterWriteFromTheIntentOn(int passing) {
        AtomicBoolean intended = new AtomicBoolean();
        AtomicInteger left = new AtomicInteger(passing);
        proxy.intercept(FaultProxy.Interceptor.onReply(statement -> {
            intended.compareAndSet(false, statement.sql().matches("(?s)" + INTO + "swaps.*"));
            boolean writes =
                    statement.sql().matches("(?s)(" + INTO + "(swaps|comparisons)|ALTER|DELETE|DROP|OPTIMIZE).*");
            // Each row of state is written to both shards. A kill between the two is enough.
            boolean isCopy = "2".equals(statement.parameters().get("insert_shard_id"));
            return intended.get() && writes && !isCopy && left.getAndDecrement() == 0
                    ? kill()
                    : FaultProxy.Action.pass();
        }));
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
