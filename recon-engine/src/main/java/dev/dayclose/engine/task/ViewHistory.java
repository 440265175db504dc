package dev.dayclose.engine.task;

import dev.dayclose.engine.segment.ReportInfo;
import dev.dayclose.engine.state.SegmentRecord;
import java.io.Serializable;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Under which views the segments of a report were verified.
 *
 * @param presentSince when a run first verified one under the present views; {@link Instant#MAX} if none has
 * @param othersUntil when a run last verified one under other views; {@link Instant#MIN} if none has
 */
public record ViewHistory(Instant presentSince, Instant othersUntil) implements Serializable {
    public static ViewHistory of(ReportInfo report, Collection<SegmentRecord> records) {
        Map<Boolean, List<Instant>> times = records.stream()
                .flatMap(last -> Stream.ofNullable(last.verified()))
                .collect(Collectors.partitioningBy(
                        verified -> verified.view().equals(report.viewDigest()),
                        Collectors.mapping(SegmentRecord.Verified::at, Collectors.toList())));
        return new ViewHistory(
                times.getOrDefault(true, List.of()).stream()
                        .min(Comparator.naturalOrder())
                        .orElse(Instant.MAX),
                times.getOrDefault(false, List.of()).stream()
                        .max(Comparator.naturalOrder())
                        .orElse(Instant.MIN));
    }
}
