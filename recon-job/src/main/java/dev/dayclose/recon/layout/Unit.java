package dev.dayclose.recon.layout;

import java.io.Serializable;
import java.time.LocalDate;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** The smallest thing that can be rebuilt: report partitions that the same days feed, and the pieces in them. */
public record Unit(List<Piece> pieces) implements Serializable {

    public List<String> partitions() {
        return pieces.get(0).partitions();
    }

    public NavigableSet<LocalDate> days() {
        return pieces.stream()
                .flatMap(piece -> piece.sources().keySet().stream())
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
