package dev.dayclose.recon.rebuild;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What one attempt found for a piece, and what follows from it. */
record Judgement(Errand errand, @Nullable Examined finding, Verdict verdict) {

    boolean needsRebuild() {
        return verdict.equals(Verdict.REBUILD);
    }

    Examined found() {
        return Objects.requireNonNull(finding);
    }
}
