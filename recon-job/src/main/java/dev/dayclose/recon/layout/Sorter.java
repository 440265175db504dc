package dev.dayclose.recon.layout;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Tells to which of some pieces a report row belongs, from its partition and a number that the server computes. */
public final class Sorter {
    private final Axis axis;
    private final List<Instant> cuts;
    private final Map<String, List<Piece>> byPartition = new HashMap<>();

    public Sorter(Axis axis, Collection<Piece> pieces) {
        this.axis = axis;
        this.cuts = pieces.stream()
                .flatMap(piece -> Stream.concat(Stream.ofNullable(piece.from()), Stream.ofNullable(piece.to())))
                .distinct()
                .sorted()
                .toList();
        pieces.forEach(piece -> piece.partitions()
                .forEach(id -> byPartition
                        .computeIfAbsent(id, key -> new ArrayList<>())
                        .add(piece)));
    }

    /** SQL for how many cuts lie at or before a value of the axis. */
    public String position(String value) {
        if (cuts.isEmpty()) {
            return "0";
        }
        return "arrayCount(dayclose_cut -> ifNull(dayclose_cut <= %s, 0), arrayMap(dayclose_second -> %s, %s))"
                .formatted(
                        value,
                        axis.ofSecond(),
                        cuts.stream().map(Instant::getEpochSecond).toList());
    }

    public Optional<Piece> piece(String partition, long position) {
        return byPartition.getOrDefault(partition, List.of()).stream()
                .filter(piece -> piece.from() == null || Collections.binarySearch(cuts, piece.from()) < position)
                .filter(piece -> piece.to() == null || Collections.binarySearch(cuts, piece.to()) >= position)
                .findFirst();
    }
}
