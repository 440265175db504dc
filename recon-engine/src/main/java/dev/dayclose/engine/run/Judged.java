package dev.dayclose.engine.run;

import dev.dayclose.engine.compare.Scan;
import dev.dayclose.engine.decide.Assessment;
import dev.dayclose.engine.decide.Decision;
import dev.dayclose.engine.decide.OutcomePolicy;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.task.PlannedSegment;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What one attempt found for a segment.
 *
 * @param scan null if it was not compared
 * @param unverified a repair that may have left it half changed, or null
 */
record Judged(
        PlannedSegment planned,
        Assessment assessment,
        @Nullable Scan scan,
        @Nullable RepairRecord unverified) {
    Segment segment() {
        return planned.segment();
    }

    Decision decision(OutcomePolicy policy) {
        return policy.decide(planned, assessment, unverified);
    }

    Optional<Assessment.Compared> compared() {
        return assessment instanceof Assessment.Compared compared ? Optional.of(compared) : Optional.empty();
    }

    boolean isRight() {
        return compared().filter(Assessment.Compared::isRight).isPresent();
    }

    /** Whether nothing accounts for its drift. */
    boolean isUnexplained() {
        return Optional.ofNullable(assessment.origin())
                .flatMap(origin -> origin.evidenceOf(Cause.Kind.UNKNOWN))
                .isPresent();
    }
}
