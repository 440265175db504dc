package dev.dayclose.engine.decide;

import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.RepairMethod;
import org.jspecify.annotations.Nullable;

/** The next step for a segment, or its outcome. */
public sealed interface Decision {
    record Compare() implements Decision {}

    /** With {@code onlyAdding}, the keys from which something would be taken away stay as they are. */
    record Repair(RepairMethod method, boolean onlyAdding) implements Decision {}

    record Verdict(Outcome outcome, @Nullable Reason reason, int exitCode) implements Decision {}
}
