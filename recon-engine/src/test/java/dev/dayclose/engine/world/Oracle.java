package dev.dayclose.engine.world;

import dev.dayclose.engine.result.Cause;
import dev.dayclose.engine.result.DayResult;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.engine.result.TableResult;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.state.SegmentRecord;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Sees the whole world, and notes every broken promise. */
final class Oracle {
    final List<String> violations = new ArrayList<>();

    /** How often a repair followed lost detail rows, or erased another writer's, of which nothing had left a trace. */
    int erasedWithoutEvidence;

    private final World world;
    private final Set<LocalDate> frozen = new HashSet<>();
    private final Set<LocalDate> rightNow = new HashSet<>();
    private final Map<LocalDate, Long> lastRight = new HashMap<>();
    private final Map<LocalDate, Long> lastRightEverywhere = new HashMap<>();

    /** Keys from which a replacement has erased late rows that are not back yet. */
    private final Set<Key> erased = new TreeSet<>();

    /** Rows that are not in the detail, and that a replacement may have erased because its replica had not fetched them. */
    private final Set<DetailRow> beyondSaving = new HashSet<>();

    private final Set<Key> everErased = new HashSet<>();
    private boolean userAcceptsErasing;
    private long seenChanges = -1;
    private long moment;

    Oracle(World world) {
        this.world = world;
        world.afterRepair = this::check;
    }

    /** Notes which days are right now, and returns a number for this moment. To be called after every change. */
    long observe() {
        long changes = world.report.changes;
        for (MemoryTable<DetailRow> detail : world.details) {
            changes += detail.changes;
        }
        if (changes != seenChanges) {
            seenChanges = changes;
            rightNow.clear();
            world.schema.days.stream().filter(world::isRight).forEach(rightNow::add);
        }
        moment++;
        for (LocalDate day : rightNow) {
            lastRight.put(day, moment);
            if (isRepairedEverywhere(day)) {
                lastRightEverywhere.put(day, moment);
            }
        }
        return moment;
    }

    private boolean isRepairedEverywhere(LocalDate day) {
        for (String replica : world.replicas) {
            if (world.report.queued(replica) > 0
                    && world.report.lacksARepair(replica, world.schema.reportPartitions.of(day))
                    && !World.read(world.report, replica, day)
                            .equals(World.read(world.report, MemoryTable.EVENTUALLY, day))) {
                return false;
            }
        }
        return true;
    }

    /** A day that is called right was right at some moment of the run. If it was rebuilt, every replica had the repair by then. */
    void checkVerdicts(TableResult result, long began) {
        observe();
        for (DayResult each : result.results()) {
            if (each.outcome().isVerified()
                    && (each.isRebuilt() ? lastRightEverywhere : lastRight).getOrDefault(each.day(), -1L) < began) {
                violations.add("false " + each.outcome().label() + " for " + each.day());
            }
        }
    }

    private void check(World.Repair repair) {
        for (Key key : ReportRow.keysOfEither(repair.before(), repair.after())) {
            ReportRow before = ReportRow.of(repair.before(), key);
            ReportRow after = ReportRow.of(repair.after(), key);
            if (before.equals(after)) {
                continue;
            }
            if (!repair.caughtUp()) {
                // A replacement erases the rows that its replica has not fetched.
                erased.add(key);
                everErased.add(key);
                rowsOutsideTheDetail().filter(row -> row.key().equals(key)).forEach(beyondSaving::add);
                continue;
            }
            if (frozen.contains(key.day())) {
                violations.add("changed frozen " + key);
            }
            if (takesOut(before, after, owed(key, row -> isInDetail(row) || leftEvidence(row)))) {
                violations.add("lost a row of " + key + ": " + before + " became " + after);
            } else if (!userAcceptsErasing
                    && rowsOutsideTheDetail().findAny().isPresent()
                    && takesOut(before, after, owed(key, row -> true))) {
                erasedWithoutEvidence++;
            }
            if (repair.scan() != null) {
                if (world.state.repairs.values().stream()
                        .noneMatch(record ->
                                record.isUnverified() && record.repairedDays().contains(key.day()))) {
                    violations.add("updated " + key + " while no repair of it was on record as unverified");
                }
                checkBetweenOldAndNew(repair.scan(), key, Columns.COUNT, ReportRow::count);
                checkBetweenOldAndNew(repair.scan(), key, Columns.AMOUNT, ReportRow::amount);
            }
        }
        if (!world.report
                .rows(MemoryTable.EVENTUALLY, row -> row.count() < 0 || row.amount() < 0)
                .isEmpty()) {
            violations.add("stored a negative value");
        }
        checkErasedRowsAreOnRecord();
    }

    /** Apart from what inserts have added since its scan, an update leaves a sum between the value that it found and the one that it wants. */
    private void checkBetweenOldAndNew(
            MemoryScanner.Pass scan, Key key, String column, ToLongFunction<ReportRow> value) {
        long wanted = value.applyAsLong(ReportRow.of(scan.wanted(), key))
                - value.applyAsLong(ReportRow.of(scan.found(), key));
        long made = 0;
        for (World.Repair repair : world.repairs.subList(scan.repairsBefore(), world.repairs.size())) {
            made += value.applyAsLong(ReportRow.of(repair.after(), key))
                    - value.applyAsLong(ReportRow.of(repair.before(), key));
        }
        if (made < Math.min(0, wanted) || made > Math.max(0, wanted)) {
            violations.add("overshot: " + column + " of " + key + " changed by " + made + " and not by " + wanted);
        }
    }

    /** For each acknowledged row that the key must count, the versions of it that may stand for it. */
    private List<List<DetailRow>> owed(Key key, Predicate<DetailRow> matters) {
        List<DetailRow> rows = new ArrayList<>();
        world.acknowledged.stream().filter(row -> row.key().equals(key)).forEach(rows::add);
        world.foreignInserts.forEach(insert ->
                insert.rows().stream().filter(row -> row.key().equals(key)).forEach(rows::add));
        List<List<DetailRow>> owed = new ArrayList<>();
        for (DetailRow row : DetailRow.newest(rows)) {
            List<DetailRow> versions = new ArrayList<>(List.of(row));
            world.written.stream()
                    .filter(other -> other.isVersionOf(row) && other.version() > row.version())
                    .forEach(versions::add);
            if (versions.stream().noneMatch(DetailRow::deleted) && matters.test(row)) {
                owed.add(versions);
            }
        }
        return owed;
    }

    /** Whether the key goes missing, or a column falls below what the owed rows give. */
    private boolean takesOut(ReportRow before, ReportRow after, List<List<DetailRow>> owed) {
        long amount = owed.stream()
                .mapToLong(versions ->
                        versions.stream().mapToLong(DetailRow::amount).min().orElseThrow())
                .sum();
        return (!owed.isEmpty() && after.isAbsent() && !before.isAbsent())
                || after.count() < Math.min(before.count(), owed.size())
                || after.amount() < Math.min(before.amount(), amount)
                || owed.stream()
                        .anyMatch(versions -> !Collections.disjoint(before.state(), versions)
                                && Collections.disjoint(after.state(), versions));
    }

    private boolean isInDetail(DetailRow row) {
        return world.written.contains(row)
                && (world.losses.isEmpty()
                        || world.detailRows(MemoryTable.EVENTUALLY, row.day()).stream()
                                .anyMatch(own -> own.isVersionOf(row) && own.version() >= row.version()))
                && world.losses.stream().noneMatch(loss -> loss.rows().stream().anyMatch(row::isVersionOf));
    }

    private Stream<DetailRow> rowsOutsideTheDetail() {
        return Stream.concat(
                world.losses.stream().flatMap(loss -> loss.rows().stream()),
                world.foreignInserts.stream().flatMap(insert -> insert.rows().stream()));
    }

    /** Whether a run can know that this row, which no detail table has, rightly counts in the report. */
    private boolean leftEvidence(DetailRow row) {
        // Rows that the report lacks can make up for it in the count, so that nothing seems to be taken away.
        boolean hidden = world.daysWithMissedRows.contains(row.day()) || everErased.contains(row.key());
        if (userAcceptsErasing || hidden || beyondSaving.stream().anyMatch(row::isVersionOf)) {
            return false;
        }
        if (world.logs
                || world.losses.stream()
                        .anyMatch(loss ->
                                loss.byMutation() && loss.rows().stream().anyMatch(row::isVersionOf))) {
            return true;
        }
        if (!world.written.contains(row)
                || world.schema.detailEngine == Schema.DetailEngine.REPLACING_WITH_DELETE_MARKS) {
            return false;
        }
        // A dropped part without logs shows in a key without rows, or in fewer rows than the day had when it was
        // verified.
        SortedMap<Key, ReportRow> truth = world.truth(MemoryTable.EVENTUALLY, row.day());
        SegmentRecord record = world.state.segments.get(row.day() + "/" + world.schema.reportPartitions.of(row.day()));
        return !truth.containsKey(row.key())
                || (record != null
                        && record.verified() != null
                        && record.verified()
                                        .comparison()
                                        .truth()
                                        .size(Columns.COUNT)
                                        .longValue()
                                > truth.values().stream()
                                        .mapToLong(ReportRow::count)
                                        .sum());
    }

    /** A row that a replacement has erased is missing only while the record of an unverified replacement says that it may be. */
    void checkErasedRowsAreOnRecord() {
        erased.removeIf(key -> {
            // A row that only a replay had brought is then missing as it was before, and its day's next comparison
            // shows that.
            List<List<DetailRow>> owed = owed(key, row -> isInDetail(row) && !world.missedByTheView.contains(row));
            ReportRow all = ReportRow.of(
                    world.schema.view(
                            owed.stream().map(versions -> versions.get(0)).toList()),
                    key);
            return !takesOut(all, ReportRow.of(World.read(world.report, MemoryTable.EVENTUALLY, key.day()), key), owed);
        });
        for (Key key : erased) {
            String partition = world.schema.reportPartitions.of(key.day());
            if (world.state.repairs.values().stream()
                    .noneMatch(repair -> repair.isUnverified()
                            && repair.replacesPartitions()
                            && repair.partitions().contains(partition))) {
                violations.add("lost a row of " + key + " in a replacement that is not on record as unverified");
            }
        }
    }

    void frozen(LocalDate day) {
        frozen.add(day);
    }

    void released() {
        frozen.clear();
    }

    void userAcceptsErasing() {
        userAcceptsErasing = true;
    }

    /** After a run without options that nothing disturbed. Returns the days that it rightly left to the user. */
    List<LocalDate> checkQuietRun(TableResult result) {
        List<LocalDate> left = new ArrayList<>();
        for (DayResult each : result.results()) {
            if (world.schema.days.contains(each.day()) && !each.outcome().isVerified() && isForTheUser(each)) {
                left.add(each.day());
            } else {
                checkIsRight(each);
            }
        }
        if (left.isEmpty()) {
            checkNothingIsLeft(result);
        }
        return left;
    }

    private boolean isForTheUser(DayResult result) {
        Cause.Kind cause = result.cause() == null ? null : result.cause().kind();
        boolean lost = !world.losses.isEmpty();
        boolean foreign = !world.foreignInserts.isEmpty();
        if (result.outcome() == Outcome.EXPIRED || cause == null) {
            return lost || world.schema.columns.compared().isEmpty();
        }
        return result.isHeld()
                && switch (cause) {
                    case DELETION -> lost || foreign;
                    // If the copies of a replay are lost, the report has gained rows alone.
                    case OTHER_WRITER -> foreign || lost;
                    // A missed or erased row can cancel a copy in the count, and what remains in the sum then looks
                    // like neither.
                    case UNKNOWN ->
                        lost
                                || foreign
                                || world.daysWithMissedRows.contains(result.day())
                                || everErased.stream().anyMatch(key -> key.day().equals(result.day()));
                    default -> false;
                };
    }

    /** After a run that nothing disturbed, and that had every flag that a held day asks for. */
    void checkAcceptingRun(TableResult result) {
        // An interrupted repair of an expired day is reported until the other days that it touched are settled.
        List<DayResult> toCheck = result.results().stream()
                .filter(each -> world.losses.isEmpty()
                        || !(each.isHeld() && each.reason().contains("the day has expired")))
                .toList();
        toCheck.stream()
                .filter(each -> each.outcome() != Outcome.EXPIRED || world.losses.isEmpty())
                .forEach(this::checkIsRight);
        if (toCheck.equals(result.results())) {
            checkNothingIsLeft(result);
        }
    }

    private void checkIsRight(DayResult each) {
        if (world.schema.days.contains(each.day()) && !(each.outcome().isVerified() && world.isRight(each.day()))) {
            violations.add("a quiet run ended " + each.outcome().label() + " for " + each.day() + ", which is "
                    + (world.isRight(each.day()) ? "right" : "wrong") + ": " + each.reason());
        }
    }

    private void checkNothingIsLeft(TableResult result) {
        if (result.exitCode() != 0 || (result.results().size() < world.schema.days.size() && world.losses.isEmpty())) {
            violations.add("a quiet run ended with " + result.results().size() + " results and exit code "
                    + result.exitCode() + " " + result.problems());
        }
        if (world.state.repairs.values().stream().anyMatch(RepairRecord::isUnverified)) {
            violations.add("a quiet run left a repair unverified");
        }
        if (!world.editTables.isEmpty() || !world.report.mutations().stream().allMatch(MemoryTable.Mutation::isDone)) {
            violations.add("a quiet run left edits or a mutation");
        }
        if (world.scratch.keySet().stream().anyMatch(table -> !table.table().startsWith("backup"))) {
            violations.add("a quiet run left a staging table");
        }
    }
}
