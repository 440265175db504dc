package dev.dayclose.engine.world;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * A stored row of the report, or the folded rows of one key.
 *
 * @param state an accumulating state, such as a mean's: all the rows that went into it, in order
 */
record ReportRow(Key key, long count, long amount, List<DetailRow> state) {
    /** Stands for a key without rows. */
    static ReportRow absent(Key key) {
        return new ReportRow(key, 0, 0, List.of());
    }

    static ReportRow of(Map<Key, ReportRow> rows, Key key) {
        ReportRow row = rows.get(key);
        return row == null ? absent(key) : row;
    }

    boolean isAbsent() {
        return count == 0 && amount == 0 && state.isEmpty();
    }

    ReportRow plus(ReportRow other) {
        List<DetailRow> both = new ArrayList<>(state);
        both.addAll(other.state);
        both.sort(DetailRow.ORDER);
        return new ReportRow(key, count + other.count, amount + other.amount, both);
    }

    ReportRow withState(List<DetailRow> other) {
        return new ReportRow(key, count, amount, other);
    }

    /** With the defaults in all other columns. */
    ReportRow only(Set<String> columns) {
        return new ReportRow(
                key,
                columns.contains(Columns.COUNT) ? count : 0,
                columns.contains(Columns.AMOUNT) ? amount : 0,
                columns.contains(Columns.STATE) ? state : List.of());
    }

    long hash() {
        long hash = (key.day().toEpochDay() * 31 + key.number()) * 1_000_003 + count;
        for (DetailRow row : state) {
            hash += row.hash();
        }
        return DetailRow.mix(DetailRow.mix(hash) + amount);
    }

    @Override
    public String toString() {
        return count + " rows of " + amount + " with the state "
                + state.stream().map(row -> row.id() + "v" + row.version()).toList();
    }

    /** One row for each key, as a merge or a reader adds them up. */
    static SortedMap<Key, ReportRow> folded(Collection<ReportRow> rows) {
        SortedMap<Key, ReportRow> folded = new TreeMap<>();
        rows.forEach(row -> folded.merge(row.key, row, ReportRow::plus));
        return folded;
    }

    static long digest(Collection<ReportRow> folded, Set<String> columns) {
        long digest = 0;
        for (ReportRow row : folded) {
            digest += row.only(columns).hash();
        }
        return digest;
    }

    static SortedSet<Key> keysOfEither(Map<Key, ReportRow> one, Map<Key, ReportRow> other) {
        SortedSet<Key> keys = new TreeSet<>(one.keySet());
        keys.addAll(other.keySet());
        return keys;
    }
}
