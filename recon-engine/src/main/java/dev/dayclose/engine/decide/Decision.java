package dev.dayclose.engine.decide;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Drift;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.RepairMethod;
import java.time.LocalDate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The next step for a segment, or its outcome. */
public sealed interface Decision {
    record Compare() implements Decision {}

    /** With {@code onlyAdding}, the keys from which something would be taken away stay as they are. */
    record Repair(RepairMethod method, boolean onlyAdding) implements Decision {}

    record Verdict(Outcome outcome, @Nullable Reason reason, int exitCode) implements Decision {
        /** For a day that was not compared. */
        DayResult on(TableName report, LocalDate day) {
            return new DayResult(report, day, outcome, Drift.NONE, reason, null, List.of(), exitCode);
        }
    }
}
