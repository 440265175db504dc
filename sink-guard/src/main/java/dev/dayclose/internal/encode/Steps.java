package dev.dayclose.internal.encode;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * Runs the steps that write a row's fields. A loop over them would make several slow calls for each field, since each
 * call has many targets. Bound into one method handle, the steps are constants to the JIT compiler, and so is all that
 * they hold in records and lambdas. It then compiles them together, much like code that was written for the table.
 */
final class Steps<R> {
    /** The compiler stops inlining once a method is large, so a wide row is compiled in pieces. */
    private static final int PER_HANDLE = 8;

    private final MethodHandle[] pieces;

    Steps(List<? extends BiConsumer<R, EncodedRow>> steps) {
        MethodHandle accept = accept();
        pieces = new MethodHandle[(steps.size() + PER_HANDLE - 1) / PER_HANDLE];
        for (int i = 0; i < steps.size(); i++) {
            MethodHandle step = accept.bindTo(steps.get(i));
            pieces[i / PER_HANDLE] =
                    i % PER_HANDLE == 0 ? step : MethodHandles.foldArguments(step, pieces[i / PER_HANDLE]);
        }
    }

    private static MethodHandle accept() {
        try {
            return MethodHandles.publicLookup()
                    .findVirtual(
                            BiConsumer.class, "accept", MethodType.methodType(void.class, Object.class, Object.class));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("BiConsumer has this method.", e);
        }
    }

    void run(R row, EncodedRow out) {
        try {
            for (MethodHandle piece : pieces) {
                piece.invokeExact((Object) row, (Object) out);
            }
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    /** For what a method handle throws, when its target declares no exception. */
    static RuntimeException unchecked(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return thrown instanceof RuntimeException exception ? exception : new IllegalStateException(thrown);
    }
}
