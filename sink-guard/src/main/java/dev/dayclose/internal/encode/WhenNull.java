package dev.dayclose.internal.encode;

import dev.dayclose.internal.types.Bytes;
import java.util.function.Consumer;

/** What becomes of a null for one column. */
sealed interface WhenNull {
    /** The sink writes something in its place, or throws a {@link dev.dayclose.internal.types.Misfit}. */
    record Write(Consumer<Bytes> value) implements WhenNull {}

    /** The row is inserted without the column, so that the server computes its default. */
    record Omit() implements WhenNull {}
}
