package dev.dayclose.engine.state;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.segment.Segment;
import java.io.Serializable;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The marks of some detail tables and their reports as they were read. */
public final class DayMarks implements Serializable {
    private static final long serialVersionUID = 1;

    private record Key(DayMark.Kind kind, TableName subject, LocalDate day) implements Serializable {}

    private record Entry(DayMark mark, long version) implements Serializable {}

    private final Map<Key, Entry> entries = new HashMap<>();

    public void put(DayMark mark, long version) {
        entries.merge(keyOf(mark), new Entry(mark, version), (old, next) -> next.version > old.version ? next : old);
    }

    /** The stored version of this mark's subject; 0 if there is none. */
    public long version(DayMark mark) {
        Entry entry = entries.get(keyOf(mark));
        return entry == null ? 0 : entry.version;
    }

    private static Key keyOf(DayMark mark) {
        return new Key(mark.kind(), mark.subject(), mark.day());
    }

    public Optional<DayMark> find(DayMark.Kind kind, TableName subject, LocalDate day) {
        return Optional.ofNullable(entries.get(new Key(kind, subject, day)))
                .map(Entry::mark)
                .filter(mark -> !mark.note().isEmpty());
    }

    /** The mark that says that the day has expired in the report, if there is one. */
    public Optional<DayMark> expired(TableName report, LocalDate day) {
        return find(DayMark.Kind.EMPTIED, report, day).or(() -> find(DayMark.Kind.EXPIRED, report, day));
    }

    /** The mark that says that the segment's last scan was stopped. */
    public Optional<DayMark> stopped(TableName report, Segment segment) {
        return find(DayMark.Kind.SLOW, report, segment.day());
    }

    /** The mark that freezes the day, whether the operator or an undo has set it. */
    public Optional<DayMark> frozen(TableName detail, LocalDate day) {
        return find(DayMark.Kind.FROZEN, detail, day).or(() -> find(DayMark.Kind.UNDONE, detail, day));
    }

    /** A freeze of any day that feeds the segment. One that the operator has set comes first. */
    public Optional<DayMark> frozen(Segment segment) {
        return segment.sources().stream()
                .flatMap(source -> source.days().stream().flatMap(day -> frozen(source.tableName(), day).stream()))
                .min(Comparator.comparing(DayMark::kind));
    }

    public boolean isFrozenByOperator(Segment segment) {
        return frozen(segment)
                .filter(mark -> mark.kind() == DayMark.Kind.FROZEN)
                .isPresent();
    }

    public List<DayMark> all() {
        return entries.values().stream()
                .map(Entry::mark)
                .filter(mark -> !mark.note().isEmpty())
                .toList();
    }
}
