package dev.dayclose.engine.world;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.compare.ChangeDetector;
import dev.dayclose.engine.compare.Gate;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.ReportScanner;
import dev.dayclose.engine.port.RowWriter;
import dev.dayclose.engine.port.ScratchTables;
import dev.dayclose.engine.port.StoredState;
import dev.dayclose.engine.port.WriteResult;
import dev.dayclose.engine.repair.Update;
import dev.dayclose.engine.result.Comparison;
import dev.dayclose.engine.result.Differences;
import dev.dayclose.engine.result.RepairMethod;
import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.segment.Slice;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.RepairRecord;
import dev.dayclose.engine.state.SegmentRecord;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * What the engine relies on from its ports. The same tests run on the in-memory world and on real replicas, so that the simulation's
 * model cannot drift from ClickHouse. Both have three replicas, a replacing detail table in monthly partitions, and a daily report
 * that counts rows in {@code rows}. A row's key in the report is its id modulo 3.
 */
public abstract class PortContract {
    protected static final LocalDate DAY = World.CLOSED.get(0);
    protected static final LocalDate OTHER_DAY = World.CLOSED.get(1);

    /** The ports under test, the report, and its segment of {@link #DAY}. */
    public record Subject(Ports ports, ReportInfo report, Segment segment) {}

    private Ports ports;
    private ReportInfo info;
    private TableName report;
    private Segment segment;
    private Scope detail;
    private Scope partition;
    private Gate gate;

    /** With empty tables. */
    protected abstract Subject open();

    protected abstract void insert(int replica, LocalDate day, int firstId, int count, int version);

    /** Keeps a replica from getting other replicas' inserts until {@link #catchUp()}. */
    protected abstract void stopFetches(int replica);

    /** Returns when all replicas have all changes. */
    protected abstract void catchUp();

    /** Merges each partition of the table into one part. Nothing merges otherwise, but mutations run. */
    protected abstract void merge(TableName table);

    @BeforeEach
    void loadTwoDays() {
        Subject subject = open();
        ports = subject.ports;
        info = subject.report;
        report = info.name();
        segment = subject.segment;
        detail = Scope.whole(info.sources().get(0).name());
        partition = info.scope(List.of(segment));
        gate = new Gate(ports, Duration.ofSeconds(30));
        insert(0, DAY, 0, 9, 1);
        insert(0, OTHER_DAY, 0, 9, 1);
        catchUp();
    }

    private String replica(int number) {
        return ports.replicas().names().get(number);
    }

    private PartsSnapshot look() {
        return ports.replicas().parts(List.of(detail, partition));
    }

    private ReportScanner.Request request(int replica, ReportScanner.Wanted wanted) {
        return new ReportScanner.Request(report, replica(replica), List.of(segment), wanted, Set.of());
    }

    private Comparison compare(int replica) {
        return ports.scanner()
                .compare(request(replica, ReportScanner.Wanted.Truth.AS_IT_IS))
                .get(segment);
    }

    private LongStream excessOnEachReplica() {
        catchUp();
        return IntStream.range(0, 3)
                .mapToLong(
                        replica -> compare(replica).drift().excess().get("rows").longValueExact());
    }

    private ReportScanner.Staged stage(ReportScanner.Wanted wanted, ReportScanner.Keys keys) {
        catchUp();
        return ports.scanner().stage(request(0, wanted), keys, ports.scanner().createStaging(report, replica(0)));
    }

    private Update prepare(ReportScanner.Staged staged) {
        return Update.prepare(ports, gate, staged, segment, false);
    }

    private Update prepareRepair() {
        return prepare(stage(ReportScanner.Wanted.Truth.AS_IT_IS, ReportScanner.Keys.DRIFTED));
    }

    /** Runs each mutation to its end, and returns the parts that they missed. */
    private Set<String> mutate(Update update) {
        Set<String> missed = new HashSet<>();
        for (RowWriter.Step step : update.edits().steps()) {
            ports.rows().start(update.edits(), step, missed).requireApplied();
            assertThat(gate.await(() -> ports.rows().progress(update.edits(), step) instanceof RowWriter.Progress.Done))
                    .isTrue();
            missed.addAll(((RowWriter.Progress.Done) ports.rows().progress(update.edits(), step)).missed());
        }
        return missed;
    }

    private Version version(Slice slice) {
        catchUp();
        return gate.detector()
                .read(Map.of(slice, Version.UNKNOWN), look(), replica(0), ChangeDetector.Effort.CHECKSUM)
                .get(slice);
    }

    @Test
    public void aDaysChecksumFollowsItsRowsAndItsFingerprintFollowsItsParts() {
        Slice day = segment.sources().get(0).slice();
        Version loaded = version(day);
        assertThat(ports.detail().days(detail.table(), replica(0), look())).containsExactly(DAY, OTHER_DAY);

        insert(0, OTHER_DAY, 9, 5, 1);
        assertThat(version(day).parts()).as("a write to another day").isEqualTo(loaded.parts());

        insert(0, DAY, 0, 2, 1);
        catchUp();
        merge(detail.table());
        assertThat(gate.detector().between(day, loaded, version(day)))
                .as("a replay that has merged")
                .isEqualTo(new ChangeDetector.Change(true, true));

        insert(0, DAY, 0, 1, 2);
        catchUp();
        merge(detail.table());
        assertThat(version(day).checksum()).as("a new version that has merged").isNotEqualTo(loaded.checksum());

        Slice.OfReport rows = (Slice.OfReport) info.slice(segment);
        assertThat(ports.slices().rowCounts(replica(1), List.of(rows)).get(rows))
                .isEqualByComparingTo("12");
        assertThat(ports.slices().checksums(replica(2), List.of(rows)))
                .containsValue(Long.toString(compare(0).report().digest()));
    }

    @Test
    public void anUpdateCountsOnceKeepsALateRowAndCanBePutBack() {
        insert(1, DAY, 0, 2, 1);
        ReportScanner.Staged staged = stage(ReportScanner.Wanted.Truth.AS_IT_IS, ReportScanner.Keys.DRIFTED);
        assertThat(staged.comparisons().get(segment).differences().count(Differences.Kind.SURPLUS))
                .isEqualTo(2);
        assertThat(ports.scanner()
                        .compare(request(0, new ReportScanner.Wanted.WithCopies()))
                        .get(segment)
                        .differs())
                .isFalse();
        assertThat(ports.scanner().confirm(staged, segment, report)).isEmpty();
        Update update = prepare(staged);

        assertThat(mutate(update)).isEmpty();
        mutate(update);

        assertThat(excessOnEachReplica()).containsOnly(0L);
        assertThat(ports.scanner().confirm(staged, segment, report)).isPresent();

        Update undo =
                prepare(stage(new ReportScanner.Wanted.Backup(update.backup(Instant.MAX)), ReportScanner.Keys.ALL));
        insert(1, DAY, 9, 3, 1);
        mutate(undo);

        assertThat(excessOnEachReplica()).containsOnly(2L);
        assertThat(ports.scanner().confirm(staged, segment, report)).isEmpty();
    }

    @Test
    public void anEditMissesARowThatHasMergedAndOneThatComesAfterItsCancellationChangesNothing() {
        insert(1, DAY, 0, 2, 1);
        Update byPlace = prepareRepair();
        merge(report);
        catchUp();

        assertThat(mutate(byPlace)).isNotEmpty();
        assertThat(excessOnEachReplica()).containsOnly(2L);

        Update byOldValues = prepareRepair();
        insert(0, DAY, 9, 1, 1);
        catchUp();
        merge(report);
        mutate(byOldValues);

        assertThat(excessOnEachReplica())
                .as("only the key without a late row is mended")
                .containsOnly(1L);

        Update late = prepareRepair();
        assertThat(ports.rows().leftovers().get(report)).contains(late.id());
        Stream.of(byPlace, byOldValues, late).forEach(update -> ports.rows().cancel(report, update.id()));
        RowWriter.Step step = late.edits().steps().get(0);
        ports.rows().start(late.edits(), step, Set.of());

        assertThat(gate.await(() -> !ports.rows().isMutating(report, late.id())))
                .isTrue();
        assertThat(ports.rows().progress(late.edits(), step)).isInstanceOf(RowWriter.Progress.Absent.class);
        assertThat(excessOnEachReplica()).containsOnly(1L);
        assertThat(ports.rows().leftovers().getOrDefault(report, Set.of())).isEmpty();
    }

    @Test
    public void aReplacementErasesWhatItsReplicaHasNotFetchedAndMissingKeysAreAddedOnce() {
        String id = segment.partitions().get(0);
        PartsSnapshot beforeReplay = look();
        insert(1, DAY, 0, 3, 1);
        ReportScanner.Staged truth = stage(ReportScanner.Wanted.Truth.AS_IT_IS, ReportScanner.Keys.ALL);
        TableName source = ports.partitions().assemble(report, replica(0), List.of(segment), Map.of(segment, truth));
        Function<PartsSnapshot, WriteResult> replace = expected -> ports.partitions()
                .replace(report, replica(0), id, source, report, List.of(expected.expected(replica(0), partition)));

        assertThat(replace.apply(beforeReplay)).isInstanceOf(WriteResult.Refused.class);

        stopFetches(0);
        insert(1, DAY, 9, 4, 1);
        PartsSnapshot behind = look();
        assertThat(behind.caughtUpWith(behind, detail)).isFalse();
        assertThat(ports.replicas().writesInFlight()).isEmpty();
        replace.apply(behind).requireApplied();

        assertThat(excessOnEachReplica()).containsOnly(-4L);

        ports.partitions().drop(report, replica(0), id, List.of()).requireApplied();
        Update adding = prepareRepair();
        ports.rows().add(adding.edits(), id).requireApplied();
        ports.rows().add(adding.edits(), id).requireApplied();

        assertThat(excessOnEachReplica()).containsOnly(0L);
        assertThat(ports.scratch().dropEverywhere(adding.additions())).isTrue();
        assertThat(ports.rows().add(adding.edits(), id)).isInstanceOf(WriteResult.Refused.class);
        assertThat(ports.scratch().list())
                .extracting(ScratchTables.Entry::name)
                .contains(source)
                .doesNotContain(adding.additions());
    }

    @Test
    public void storedStateKeepsTheLatestMarkAndTheFurthestStageOfARepair() {
        StoredState stored = ports.stored();
        Instant at = ports.clock().now().truncatedTo(ChronoUnit.SECONDS);
        DayMark frozen = new DayMark(DayMark.Kind.FROZEN, detail.table(), DAY, "audited", at);
        stored.mark(stored.marks(), List.of(frozen));
        assertThat(stored.marks().all()).containsExactly(frozen);
        stored.mark(stored.marks(), List.of(frozen.lifted(at)));
        assertThat(stored.marks().all()).isEmpty();

        Slice day = segment.sources().get(0).slice();
        Version version = version(day);
        Comparison comparison = compare(0);
        RepairRecord intent = new RepairRecord(
                "one",
                report,
                RepairMethod.UPDATE,
                segment.partitions(),
                "view",
                at,
                Map.of(
                        segment.id(),
                        new RepairRecord.Note(DAY, List.of(DAY), Map.of(day, version), comparison, null, false)),
                null,
                null,
                RepairRecord.Stage.INTENDED,
                null);
        stored.record(List.of(intent));
        assertThat(stored.unverifiedRepairs()).containsExactly(intent);
        stored.record(List.of(intent.reaching(RepairRecord.Stage.REFUSED, null)));
        stored.record(List.of(intent));
        assertThat(stored.repairsSince(at)).extracting(RepairRecord::stage).containsExactly(RepairRecord.Stage.REFUSED);

        SegmentRecord record = new SegmentRecord(
                "meaning", Map.of(detail.table(), version), Version.UNKNOWN, comparison, null, null, "run", null, null);
        stored.store(info, Map.of(segment.id(), record));
        assertThat(stored.segments(info)).containsExactly(Map.entry(segment.id(), record));
    }
}
