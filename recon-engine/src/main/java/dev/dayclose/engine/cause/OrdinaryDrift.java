package dev.dayclose.engine.cause;

import static java.util.stream.Collectors.groupingBy;

import dev.dayclose.core.commit.Incident;
import dev.dayclose.engine.port.Evidence;
import dev.dayclose.engine.reason.DriftEvidence;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.Differences;
import dev.dayclose.engine.result.Origin;
import dev.dayclose.engine.result.Span;
import dev.dayclose.engine.state.SegmentRecord;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Tells the origins that allow a repair apart: which restart wrote the copies, or that there were new versions or missed inserts. */
record OrdinaryDrift(Evidence evidence, DriftedSegment drift, DriftedHours hours) {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT);

    Origin.Event event() {
        if (!drift.differences().needsLowering()) {
            return drift.hasVerifiedTruth()
                    ? new Origin.Event(Cause.Kind.UNKNOWN, DriftEvidence.REPORT_FELL.with())
                    : drift.differences().count(Differences.Kind.LACKING) > 0
                            ? new Origin.Event(Cause.Kind.MISSED_ROWS, DriftEvidence.MISSED_ROWS.with())
                            : new Origin.Event(Cause.Kind.UNKNOWN, DriftEvidence.UNKNOWN.with());
        }
        List<Replay> replays = Replay.in(evidence.starts()).stream()
                .filter(replay ->
                        replay.at().isAfter(since()) && hours.spans().stream().anyMatch(replay.span()::overlaps))
                .toList();
        Optional<Evidence.StoredCopies> stored = evidence.storedCopies(
                drift.report().name(),
                hours.whole(),
                hours.worst(),
                replays.stream().map(Replay::span).distinct().toList());

        return stored.filter(found -> found.versions() > 0 && !drift.hasVerifiedTruth())
                .map(found -> new Origin.Event(
                        Cause.Kind.NEW_VERSIONS, DriftEvidence.NEW_VERSIONS.with(rows(found.versions()), where(found))))
                .or(this::incident)
                .or(() -> restart(replays, stored))
                .or(() -> keptFromEarlier())
                .orElseGet(() -> new Origin.Event(
                        Cause.Kind.COPIES,
                        stored.filter(found -> found.copiesElsewhere() > 0)
                                .map(found ->
                                        DriftEvidence.STORED_COPIES.with(rows(found.copiesElsewhere()), where(found)))
                                .orElse(DriftEvidence.FOLDED_COPIES.with())));
    }

    /** A drift that was left alone keeps its cause, since merges remove the evidence. */
    private Optional<Origin.Event> keptFromEarlier() {
        return drift.seenEarlier(Cause.Kind.NEW_VERSIONS)
                .map(evidence -> new Origin.Event(Cause.Kind.NEW_VERSIONS, evidence));
    }

    private Instant since() {
        return drift.planned().verified().map(SegmentRecord.Verified::at).orElse(Instant.EPOCH);
    }

    private Optional<Origin.Event> incident() {
        return evidence.incidents().stream()
                .filter(incident -> incident.kind().mayCountTwice()
                        && incident.at().isAfter(since())
                        && incident.days().contains(drift.segment().day()))
                .findFirst()
                .map(incident ->
                        incident.kind() == Incident.Kind.BATCH_IN_DOUBT || incident.kind() == Incident.Kind.REPLICA_LOST
                                ? new Origin.Event(
                                        Cause.Kind.BATCH_IN_DOUBT,
                                        DriftEvidence.BATCH_IN_DOUBT.with(
                                                incident.pipeline(), time(incident.at()), incident.cause()))
                                : new Origin.Event(
                                        Cause.Kind.REPLAY,
                                        DriftEvidence.INCIDENT.with(
                                                incident.pipeline(), time(incident.at()), incident.cause())));
    }

    /** Copies that are left from before the day was last verified cannot speak against a later restart. */
    private Optional<Origin.Event> restart(List<Replay> replays, Optional<Evidence.StoredCopies> stored) {
        boolean covered = hours.spans().stream()
                .allMatch(hour ->
                        replays.stream().anyMatch(replay -> replay.span().overlaps(hour)));
        if (!covered
                || (drift.planned().verified().isEmpty()
                        && stored.filter(found -> found.copiesElsewhere() > 0).isPresent())) {
            return Optional.empty();
        }
        return replays.stream()
                .collect(groupingBy(Replay::pipeline, TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(this::describe)
                .reduce(Reason::and)
                .map(reason -> new Origin.Event(Cause.Kind.REPLAY, reason));
    }

    private Reason describe(List<Replay> own) {
        Span span = Span.around(own.stream().map(Replay::span).toList());
        String first = time(own.get(0).at());
        String last = time(own.get(own.size() - 1).at());
        return DriftEvidence.REPLAY.with(
                own.get(0).pipeline(),
                first.equals(last) ? "at " + first : "between " + first + " and " + last,
                time(span.from()),
                time(span.to().minusMillis(1)));
    }

    private String where(Evidence.StoredCopies found) {
        return found.examined().equals(hours.whole())
                ? ""
                : " in a sample from " + time(found.examined().from()) + " to "
                        + time(found.examined().to());
    }

    private static String rows(long count) {
        return count == 1 ? "1 detail row is" : count + " detail rows are";
    }

    private String time(Instant instant) {
        return TIME.format(instant.atZone(drift.report().sources().get(0).days().zone()));
    }
}
