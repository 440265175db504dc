package dev.dayclose.engine.result;

import dev.dayclose.engine.reason.DriftEvidence;
import dev.dayclose.engine.reason.Reason;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Where a drift comes from. It is worked out once, the policy decides from it, and its first event is printed as the cause.
 *
 * @param events at least one; those that forbid a repair come first
 * @param byRetention whether the lost detail rows are the oldest that the table had
 */
public record Origin(List<Event> events, boolean byRetention, Span span) implements Serializable {
    public record Event(Cause.Kind kind, Reason evidence) implements Serializable {}

    public Optional<Reason> evidenceOf(Cause.Kind kind) {
        return events.stream()
                .filter(event -> event.kind == kind)
                .map(Event::evidence)
                .findFirst();
    }

    /** Whether a run without options leaves at least part of such a drift alone. */
    public boolean forbidsRepair() {
        return Set.of(Cause.Kind.OTHER_WRITER, Cause.Kind.VIEW_CHANGE, Cause.Kind.DELETION, Cause.Kind.UNKNOWN)
                .contains(events.get(0).kind);
    }

    public Cause cause() {
        Event first = events.get(0);
        return new Cause(
                first.kind,
                span,
                switch (first.kind) {
                    case OTHER_WRITER -> DriftEvidence.OTHER_WRITER.with(first.evidence);
                    case DELETION -> DriftEvidence.LOST_ROWS.with(first.evidence);
                    case VIEW_CHANGE -> DriftEvidence.CHANGED_VIEW.with(first.evidence);
                    default -> first.evidence;
                });
    }
}
