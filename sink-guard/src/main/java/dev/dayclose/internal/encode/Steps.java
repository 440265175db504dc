package dev.dayclose.internal.encode;

import static java.lang.invoke.MethodHandles.dropArguments;
import static java.lang.invoke.MethodHandles.filterArguments;
import static java.lang.invoke.MethodHandles.foldArguments;
import static java.lang.invoke.MethodHandles.guardWithTest;
import static java.lang.invoke.MethodHandles.insertArguments;
import static java.lang.invoke.MethodType.methodType;

import dev.dayclose.internal.types.Bytes;
import dev.dayclose.internal.types.ColumnType;
import dev.dayclose.internal.types.ValueWriter;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The steps that encode a row. A loop over them would make several slow calls for each field, since each call has many
 * targets. Combined into one method handle, the steps are constants to the JIT compiler, and so is all that they hold
 * in records and lambdas. It then compiles them together, much like code that was written for the table.
 */
final class Steps<R> {
    /** The compiler stops inlining once a method is large, so a wide row is compiled in pieces. */
    private static final int PER_PIECE = 8;

    private static final MethodHandle READ = method(Function.class, "apply", Object.class, Object.class);
    private static final MethodHandle IS_NULL =
            method(Predicate.class, "test", boolean.class, Object.class).bindTo((Predicate<Object>) Objects::isNull);
    private static final MethodHandle WRITE = method(ValueWriter.class, "write", void.class, Object.class, Bytes.class);
    private static final MethodHandle BEGIN_VALUE = method(ColumnType.class, "beginValue", void.class, Bytes.class);
    private static final MethodHandle BYTES = method(EncodedRow.class, "bytes", Bytes.class);
    private static final MethodHandle END_FIELD = method(EncodedRow.class, "endField", void.class, int.class);
    private static final MethodHandle ACCEPT = method(Consumer.class, "accept", void.class, Object.class)
            .asType(methodType(void.class, Consumer.class, EncodedRow.class));
    private static final MethodHandle ACCEPT_BOTH = method(
                    BiConsumer.class, "accept", void.class, Object.class, Object.class)
            .asType(methodType(void.class, BiConsumer.class, Object.class, EncodedRow.class));

    /** Each takes the row and the {@link EncodedRow}. */
    private final List<MethodHandle> pieces = new ArrayList<>();

    private int steps;

    private static MethodHandle method(Class<?> owner, String name, Class<?> result, Class<?>... parameters) {
        try {
            return MethodHandles.lookup().findVirtual(owner, name, methodType(result, parameters));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /**
     * Adds a step that does this:
     *
     * <pre>{@code
     * Object value = writer.field().apply(row);
     * if (value == null) {
     *     whenNull.accept(out);
     * } else {
     *     type.beginValue(out.bytes());
     *     writer.value().write(value, out.bytes());
     * }
     * out.endField(position);
     * }</pre>
     */
    void addField(int position, RowField.Writer<R> writer, ColumnType type, Consumer<EncodedRow> whenNull) {
        MethodHandle write = foldArguments(WRITE.bindTo(writer.value()), 1, BEGIN_VALUE.bindTo(type));
        MethodHandle either = guardWithTest(
                IS_NULL, dropArguments(ACCEPT.bindTo(whenNull), 0, Object.class), filterArguments(write, 1, BYTES));
        MethodHandle end = dropArguments(insertArguments(END_FIELD, 1, position), 0, Object.class);
        append(inTurn(filterArguments(either, 0, READ.bindTo(writer.field())), end));
    }

    void add(BiConsumer<R, EncodedRow> step) {
        append(ACCEPT_BOTH.bindTo(step));
    }

    private void append(MethodHandle step) {
        pieces.add(steps++ % PER_PIECE == 0 ? step : inTurn(pieces.remove(pieces.size() - 1), step));
    }

    private static MethodHandle inTurn(MethodHandle first, MethodHandle second) {
        return foldArguments(second, first);
    }

    void run(R row, EncodedRow out) {
        try {
            for (int i = 0; i < pieces.size(); i++) {
                pieces.get(i).invokeExact((Object) row, out);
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
