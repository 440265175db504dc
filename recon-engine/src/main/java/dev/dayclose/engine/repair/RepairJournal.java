package dev.dayclose.engine.repair;

import dev.dayclose.engine.port.StoredState;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.state.RepairRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The repairs of some segments that are not verified yet, oldest first, and their stored records. */
public final class RepairJournal {
    private final StoredState stored;
    private final List<RepairRecord> unverified;
    private final Set<String> own = new HashSet<>();
    private final Set<String> complete = new HashSet<>();
    private final Set<String> ended = new HashSet<>();

    public RepairJournal(StoredState stored, List<RepairRecord> inherited) {
        this.stored = stored;
        this.unverified = new ArrayList<>(inherited);
    }

    public List<RepairRecord> unverified() {
        return List.copyOf(unverified);
    }

    /** It counts as unverified even if this throws, since the record may have been stored. */
    void intend(RepairRecord repair) {
        own.add(repair.id());
        unverified.add(repair);
        stored.record(List.of(repair));
    }

    /** For a change that is certain not to have happened. */
    void withdraw(RepairRecord repair) {
        stored.record(List.of(repair.reaching(RepairRecord.Stage.REFUSED, null)));
        unverified.remove(repair);
    }

    void markComplete(RepairRecord repair) {
        complete.add(repair.id());
    }

    public boolean allComplete() {
        return unverified.stream().allMatch(repair -> complete.contains(repair.id()));
    }

    /** No statement of it is running or can still start. */
    void markEnded(RepairRecord repair) {
        ended.add(repair.id());
    }

    boolean hasEnded(RepairRecord repair) {
        return ended.contains(repair.id());
    }

    /** Whether a change that was made through this journal is still to be verified. */
    public boolean hasOwnChange() {
        return unverified.stream().anyMatch(repair -> own.contains(repair.id()));
    }

    /** Whether another run's change, which this journal does not know, may have touched the same rows since the given time. */
    public boolean conflicts(Predicate<RepairRecord> touchesSameRows, Instant since) {
        return stored.repairsSince(since).stream()
                .anyMatch(other -> !own.contains(other.id())
                        && touchesSameRows.test(other)
                        && other.mayHaveRunSince(since)
                        && unverified.stream().noneMatch(known -> known.id().equals(other.id())));
    }

    public void verify(RepairRecord.Verification seen) {
        stored.record(unverified.stream()
                .map(repair -> repair.reaching(RepairRecord.Stage.VERIFIED, seen))
                .toList());
        unverified.clear();
    }

    /** The first unverified repair that changed the segment's rows, or carried them over while its days were written. */
    public Optional<RepairRecord> firstFor(Segment segment, Predicate<RepairRecord.Note> writtenSince) {
        return unverified.stream()
                .filter(repair -> repair.note(segment)
                        .map(note -> note.repaired() != null || writtenSince.test(note))
                        .orElse(repair.replacesPartitions()))
                .findFirst();
    }

    /** What the last change to the segment's rows assumed, if this journal saw it applied in full. */
    public Optional<RepairRecord.Note> completed(Segment segment) {
        return completedSince(segment, Instant.MIN);
    }

    public Optional<RepairRecord.Note> completedSince(Segment segment, Instant time) {
        return changing(segment)
                .reduce((older, newer) -> newer)
                .filter(repair -> complete.contains(repair.id()) && !repair.at().isBefore(time))
                .flatMap(repair -> repair.note(segment));
    }

    /** The unverified repairs that change the segment's rows. The first has the drift that readers saw. */
    public Stream<RepairRecord> changing(Segment segment) {
        return unverified.stream()
                .filter(repair ->
                        repair.note(segment).map(RepairRecord.Note::repaired).isPresent());
    }
}
