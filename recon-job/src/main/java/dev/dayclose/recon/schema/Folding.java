package dev.dayclose.recon.schema;

import java.io.Serializable;
import java.util.Optional;

/** How the copies of a row in a detail table come to count once. */
public sealed interface Folding extends Serializable {
    /** By FINAL. */
    record ByEngine() implements Folding {}

    /** By {@code --row-id}, after FINAL if the engine has one. */
    record ByRowId(RowId id) implements Folding {}

    /** They do not: each counts as a row. */
    record None() implements Folding {}

    default Optional<RowId> rowId() {
        return this instanceof ByRowId by ? Optional.of(by.id) : Optional.empty();
    }
}
