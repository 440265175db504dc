package dev.dayclose.engine.run;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.decide.Assessment;
import dev.dayclose.engine.decide.OutcomePolicy;
import dev.dayclose.engine.port.Ports;
import dev.dayclose.engine.result.ScanStoppedException;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.engine.state.DayMark;
import dev.dayclose.engine.state.DayMarks;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The segments of one report whose scans took too long or were killed. This run does not scan them again, and the next takes them last. */
final class StoppedScans {
    private final Ports ports;
    private final TableName report;
    private final Map<String, Assessment> stopped = new HashMap<>();

    StoppedScans(Ports ports, TableName report) {
        this.ports = ports;
        this.report = report;
    }

    /** What is known of a segment before it is compared. */
    Assessment of(Segment segment) {
        return stopped.getOrDefault(segment.id(), new Assessment.NotCompared());
    }

    void add(List<Segment> segments, OutcomePolicy policy, ScanStoppedException cause) {
        segments.forEach(segment -> stopped.put(segment.id(), Assessment.of(cause)));
        String note = String.valueOf(cause.getMessage());
        Instant now = ports.clock().now();
        List<DayMark> marks = segments.stream()
                .map(segment -> new DayMark(DayMark.Kind.SLOW, report, segment.day(), note, now))
                .toList();
        if (!policy.options().isDryRun()) {
            ports.stored().mark(policy.state().marks(), marks);
        }
    }

    /** Takes over those that an earlier try of the run that began at this time has marked. */
    void recall(List<Segment> segments, Instant began) {
        DayMarks marks = ports.stored().marks();
        segments.forEach(segment -> marks.stopped(report, segment)
                .filter(mark -> mark.at().isAfter(began))
                .ifPresent(mark -> stopped.put(segment.id(), new Assessment.Failed(mark.reason()))));
    }
}
