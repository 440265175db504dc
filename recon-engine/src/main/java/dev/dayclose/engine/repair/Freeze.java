package dev.dayclose.engine.repair;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.time.RetryPolicy;
import dev.dayclose.engine.parts.Scope;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.port.StoredState;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.reason.Refusal;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.DayMarks;
import dev.dayclose.engine.state.RepairRecord;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps days from being changed. Once {@link #freeze} has returned, no repair changes them until they are released.
 *
 * @param outOfReach why some replicas cannot be asked, or null
 */
public record Freeze(
        Ports ports,
        TableName detail,
        Duration timeout,
        @Nullable Reason outOfReach) {
    /**
     * Marks the days, and then waits for repairs that were recorded before the mark could stop them.
     *
     * @throws BlockedException if such a repair may still change one of the days; they are marked all the same
     */
    public void freeze(List<LocalDate> days, String reason) {
        StoredState stored = ports.stored();
        Instant now = ports.clock().now();
        stored.mark(
                stored.marks(),
                days.stream()
                        .map(day -> new DayMark(DayMark.Kind.FROZEN, detail, day, reason, now))
                        .toList());
        List<RepairRecord> underWay = RetryPolicy.within(timeout)
                .poll(
                        ports.clock(),
                        () -> stored.unverifiedRepairs().stream()
                                .filter(repair -> repair.touches(days))
                                .toList(),
                        List::isEmpty);
        if (!underWay.isEmpty()) {
            throw unconfirmed(Refusal.REPAIR_UNDER_WAY.with(
                    underWay.get(0).report(), underWay.get(0).repairedDays()));
        }
        if (outOfReach != null) {
            throw unconfirmed(outOfReach);
        }
        try {
            // A replica that is down may be the only one that has the record of a repair.
            ports.replicas().parts(Scope.of(detail, ""));
        } catch (BlockedException e) {
            throw unconfirmed(e.reason());
        }
    }

    /** Lifts the marks of these kinds, and returns how many days had one. A freeze of another detail table stays. */
    public long release(Set<DayMark.Kind> kinds, Collection<LocalDate> days) {
        DayMarks marks = ports.stored().marks();
        List<DayMark> lifted = marks.all().stream()
                .filter(mark -> kinds.contains(mark.kind())
                        && days.contains(mark.day())
                        && (mark.kind().isAboutAReport() || mark.subject().equals(detail)))
                .map(mark -> mark.lifted(ports.clock().now()))
                .toList();
        ports.stored().mark(marks, lifted);
        return lifted.stream().map(DayMark::day).distinct().count();
    }

    public static BlockedException unconfirmed(Reason why) {
        return new BlockedException(Refusal.FREEZE_UNCONFIRMED, why);
    }
}
