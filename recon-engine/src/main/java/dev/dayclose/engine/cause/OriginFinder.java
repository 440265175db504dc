package dev.dayclose.engine.cause;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.engine.port.Evidence;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.reason.DriftEvidence;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.Differences;
import dev.dayclose.engine.result.Origin;
import dev.dayclose.engine.result.Span;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.task.ViewHistory;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Works out where a drift comes from. It looks for another writer, a changed view and lost detail rows. If the stored detail rows,
 * copies included, account for all that the report holds, those are ruled out. If nothing is found, copies and new versions
 * are taken as the origin wherever the detail folds them and they can give the differences that the keys show.
 */
public record OriginFinder(Ports ports) {
    public Origin find(DriftedSegment drift) {
        Differences differences = drift.differences();
        DriftedHours hours = DriftedHours.of(
                drift.comparison().drift(),
                new Span(drift.segment().start(), drift.segment().end()),
                drift.report().sources().get(0).days().zone());
        if (drift.comparison().report().keys() == 0
                && differences.foreignRows() == 0
                && drift.planned().verified().isEmpty()) {
            return new Origin(
                    List.of(new Origin.Event(Cause.Kind.MISSED_ROWS, DriftEvidence.MISSED_ROWS.with())),
                    false,
                    hours.whole());
        }
        OtherWriters writers = new OtherWriters(ports, drift);
        if (!drift.comparison().differs()) {
            // A forced repair rewrites columns that are not compared, and another writer's values may be among them.
            return new Origin(
                    List.of(writers.evidence(false)
                            .or(writers::logged)
                            .map(evidence -> new Origin.Event(Cause.Kind.OTHER_WRITER, evidence))
                            .orElse(new Origin.Event(Cause.Kind.UNKNOWN, DriftEvidence.UNKNOWN.with()))),
                    false,
                    hours.whole());
        }
        boolean retried = writers.isRetry();
        Optional<Reason> certainWriter = writers.evidence(retried);
        Optional<Reason> writer = certainWriter.or(writers::logged);
        Optional<Reason> view = changedView(drift);
        LostRows lostRows = new LostRows(ports.evidence(), drift);
        // A loss can also raise the truth: an older version of a row counts again, or the lost rows were negative.
        boolean mayHaveRisen = drift.report().rowCount() == null
                ? drift.lastRight().isPresent()
                : differences.count(Differences.Kind.TOO_LOW) > 0;
        Optional<Evidence.Loss> loss =
                differences.needsLowering() || mayHaveRisen ? lostRows.recorded() : Optional.empty();
        boolean unexplained = false;
        Optional<Reason> edit = Optional.empty();
        if (differences.needsLowering() && writer.isEmpty() && view.isEmpty()) {
            loss = loss.or(lostRows::inferred);
            edit = writers.edited();
            unexplained = !retried
                    && (edit.isPresent()
                            || differences.count(Differences.Kind.ALTERED) > 0
                            || wasUnexplained(drift)
                            || drift.report().newVersions() == ReportInfo.NewVersions.IMPOSSIBLE);
        }
        if (differences.needsLowering()
                && (!writer.equals(certainWriter) || view.isPresent() || loss.isPresent() || unexplained)) {
            Comparison withCopies = withCopies(drift);
            writer = withCopies.differs() ? writer : certainWriter;
            view = view.filter(any -> withCopies.differs());
            // Copies that an earlier repair has taken out of the report may still be stored, and must not make up for
            // lost rows.
            loss = loss.filter(any -> withCopies.differs());
            unexplained &= withCopies.differences().needsLowering();
        }
        List<Origin.Event> events = new ArrayList<>();
        writer.ifPresent(evidence -> events.add(new Origin.Event(Cause.Kind.OTHER_WRITER, evidence)));
        view.ifPresent(evidence -> events.add(new Origin.Event(Cause.Kind.VIEW_CHANGE, evidence)));
        loss.ifPresent(found -> events.add(new Origin.Event(Cause.Kind.DELETION, found.evidence())));
        if (events.isEmpty()) {
            events.add(
                    unexplained
                            ? new Origin.Event(
                                    Cause.Kind.UNKNOWN,
                                    edit.map(DriftEvidence.UNKNOWN.with()::and).orElse(DriftEvidence.UNKNOWN.with()))
                            : retried
                                    ? new Origin.Event(Cause.Kind.COPIES, DriftEvidence.RETRY.with())
                                    : new OrdinaryDrift(ports.evidence(), drift, hours).event());
        }
        return new Origin(events, loss.filter(lostRows::isRetention).isPresent(), hours.whole());
    }

    /** A later replay into the same keys must not hide a value that nothing explained. */
    private static boolean wasUnexplained(DriftedSegment drift) {
        return drift.seenEarlier(Cause.Kind.UNKNOWN).isPresent()
                && Objects.requireNonNull(drift.planned().stored())
                        .comparison()
                        .differences()
                        .needsLowering();
    }

    /** The columns that differ because they were added to the report and its view after the segment's rows were written. */
    public Set<String> addedColumns(DriftedSegment drift) {
        Differences differences = drift.differences();
        Set<String> known = drift.lastRight()
                .map(Comparison::columns)
                .filter(columns -> !columns.isEmpty())
                .orElse(differences.filledColumns());
        Set<String> added = differences.columns().stream()
                .filter(column -> drift.comparison().columns().contains(column) && !known.contains(column))
                .collect(toSet());
        boolean ignoredBefore = drift.lastRight()
                .filter(right -> right.ignored().containsAll(added))
                .isPresent();
        return added.isEmpty()
                        || known.isEmpty()
                        || (!ignoredBefore && redefinedWhileFilled(drift).isEmpty())
                ? Set.of()
                : added;
    }

    /** The same for columns of the key, or of rows that are compared whole. No repair can leave those out. */
    public Set<String> addedKeyColumns(DriftedSegment drift) {
        Set<String> added = keyColumnsIgnoredBefore(drift);
        if (drift.comparison().report().keys() > 0
                && redefinedWhileFilled(drift).isPresent()) {
            added.addAll(ports.evidence().emptyColumns(drift.report().name(), drift.segment()));
        }
        return added;
    }

    private static Set<String> keyColumnsIgnoredBefore(DriftedSegment drift) {
        Set<String> ignored =
                new HashSet<>(drift.lastRight().map(Comparison::ignored).orElse(Set.of()));
        ignored.removeAll(drift.comparison().columns());
        ignored.removeAll(drift.comparison().ignored());
        return ignored;
    }

    private Optional<Reason> changedView(DriftedSegment drift) {
        if (drift.hasVerifiedTruth()) {
            return Optional.empty();
        }
        if (!keyColumnsIgnoredBefore(drift).isEmpty()) {
            return Optional.of(DriftEvidence.OLDER_THAN_COLUMNS.with(
                    String.join(", ", new TreeSet<>(keyColumnsIgnoredBefore(drift)))));
        }
        boolean onlyLacking = drift.differences().count(Differences.Kind.LACKING)
                == drift.comparison().drift().keys();
        return redefinedWhileFilled(drift)
                .or(() -> onlyLacking
                        ? Optional.empty()
                        : viewAge(drift)
                                .filter(Evidence.ViewAge::dayHadRows)
                                .map(age -> DriftEvidence.VIEW_NEWER_THAN_ROWS.with(age.definedAt()))
                                .or(() -> changedWithoutADate(drift)));
    }

    /**
     * Without a log, the server does not show when a view was dropped. Other days' records still show the change, and this segment may
     * have been fed before it.
     */
    private Optional<Reason> changedWithoutADate(DriftedSegment drift) {
        ViewHistory views = drift.task().views();
        boolean mayBeOlder = drift.planned().verified().isEmpty()
                && views.presentSince().isAfter(drift.segment().start());
        return mayBeOlder && !readViewAge(drift).definedAt().isAfter(views.othersUntil())
                ? Optional.of(DriftEvidence.OTHER_DAYS_UNDER_ANOTHER_VIEW.with())
                : Optional.empty();
    }

    private Optional<Reason> redefinedWhileFilled(DriftedSegment drift) {
        return drift.planned()
                .verified()
                .filter(verified -> !verified.view().equals(drift.report().viewDigest()))
                .map(any -> DriftEvidence.VERIFIED_UNDER_ANOTHER_VIEW.with())
                .or(() -> drift.seenEarlier(Cause.Kind.VIEW_CHANGE)
                        .filter(any -> drift.planned().verified().isEmpty()))
                .or(() -> viewAge(drift)
                        .filter(Evidence.ViewAge::reportHadRows)
                        .map(age -> DriftEvidence.VIEW_REDEFINED.with(age.definedAt())));
    }

    /** Empty if the records of earlier runs, or the segment's own time, show that the present views have fed all of it. */
    private Optional<Evidence.ViewAge> viewAge(DriftedSegment drift) {
        if (drift.planned().verified().isPresent()) {
            return Optional.empty();
        }
        return Optional.of(readViewAge(drift))
                .filter(age -> age.definedAt().isAfter(drift.segment().start())
                        && !drift.task().views().presentSince().isBefore(age.definedAt()));
    }

    private Evidence.ViewAge readViewAge(DriftedSegment drift) {
        return ports.evidence()
                .viewAge(
                        drift.report().name(),
                        drift.segment().start(),
                        drift.segment().byTable(drift::detailParts));
    }

    private Comparison withCopies(DriftedSegment drift) {
        ReportScanner.Request request = new ReportScanner.Request(
                drift.report().name(),
                drift.seen().replica(),
                List.of(drift.segment()),
                new ReportScanner.Wanted.WithCopies(),
                drift.comparison().ignored());
        return Objects.requireNonNull(ports.scanner().compare(request).get(drift.segment()));
    }
}
