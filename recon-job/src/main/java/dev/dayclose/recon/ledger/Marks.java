package dev.dayclose.recon.ledger;

import static java.util.stream.Collectors.toSet;

import java.time.LocalDate;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The marks of one detail table as they were read. */
public final class Marks {
    private record Key(Mark.Kind kind, String report, LocalDate day) {}

    private record Entry(Mark mark, long version) {}

    private final Map<Key, Entry> entries = new HashMap<>();

    void put(Mark mark, long version) {
        entries.merge(keyOf(mark), new Entry(mark, version), (old, next) -> next.version > old.version ? next : old);
    }

    /** The stored version of this mark's subject; 0 if there is none. */
    long version(Mark mark) {
        Entry entry = entries.get(keyOf(mark));
        return entry == null ? 0 : entry.version;
    }

    private static Key keyOf(Mark mark) {
        return new Key(mark.kind(), mark.report(), mark.day());
    }

    public Optional<Mark> find(Mark.Kind kind, String report, LocalDate day) {
        return Optional.ofNullable(entries.get(new Key(kind, report, day)))
                .map(Entry::mark)
                .filter(mark -> !mark.note().isEmpty());
    }

    /** The days that have expired for some report. */
    public Set<LocalDate> expired() {
        return all().stream()
                .filter(mark -> mark.kind() == Mark.Kind.EXPIRED)
                .map(Mark::day)
                .collect(toSet());
    }

    /** The operator's reason, if any of the days is frozen. */
    public Optional<String> frozen(Collection<LocalDate> days) {
        return days.stream()
                .flatMap(day -> find(Mark.Kind.FROZEN, "", day).stream())
                .map(Mark::note)
                .findFirst();
    }

    public List<Mark> all() {
        return entries.values().stream()
                .map(Entry::mark)
                .filter(mark -> !mark.note().isEmpty())
                .toList();
    }
}
