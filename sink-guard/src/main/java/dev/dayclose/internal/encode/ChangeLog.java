package dev.dayclose.internal.encode;

import dev.dayclose.internal.encode.RowLayout.Slot;
import dev.dayclose.internal.types.ColumnType.Family;
import java.io.IOException;
import java.math.BigInteger;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Turns one subtask's change log into rows of a ReplacingMergeTree. A row that is taken back is written again with the
 * delete mark. Among equal versions in a partition, ClickHouse keeps the row that was inserted last, so this assumes
 * that the rows reach the table in the order in which they leave here.
 *
 * <p>A retraction waits until the next flush. If a new row of its key follows in the same place, that row replaces the
 * old one by itself, and the retraction is dropped.
 */
public final class ChangeLog {
    private static final int MOST_WAITING = 10_000;
    private static final int REMEMBERED_ROWS = 1 << 16;

    /** Takes the rows to write. */
    public interface Output {
        /** The rows of the days of both times change. The second is that of the row which this one replaces. */
        void add(EncodedRow row, long eventTime, long replacedEventTime) throws IOException;
    }

    private record Retraction(EncodedRow row, long eventTime) {}

    private final RowLayout layout;
    private final KeyPlaces places;
    private final int[] key;
    private final int[] plainSorting;
    private final int[] sorting;
    private final int[] partitioning;
    private final int[] placeAndVersion;
    private final int version;
    private final int deleteMark;

    /** By the hash of their key. */
    private final Map<Long, Retraction> waiting = new LinkedHashMap<>();

    /** Hashes of the place and the version of recent rows. */
    private final long[] recent = new long[REMEMBERED_ROWS];

    ChangeLog(ChangeLogTable table, KeyPlaces places) {
        this.places = places;
        this.layout = places.layout();
        this.plainSorting = layout.positionsOf(layout.target().plainSortingColumns());
        this.key = layout.positionsOf(table.primaryKey());
        this.sorting = layout.positionsOf(table.sorting());
        this.partitioning = layout.positionsOf(table.partitioning());
        this.version = layout.positionsOf(Set.of(table.version()))[0];
        this.deleteMark = layout.positionsOf(Set.of(table.deleteMark()))[0];
        this.placeAndVersion = Stream.of(sorting, partitioning, new int[] {version})
                .flatMapToInt(IntStream::of)
                .toArray();
    }

    /** A delete, or the old row of an update. */
    public void retract(EncodedRow row, long eventTime, Output out) throws IOException {
        if (waiting.size() >= MOST_WAITING) {
            flush(out);
        }
        Retraction earlier = waiting.put(row.hash(key), new Retraction(row.copy(), eventTime));
        if (earlier != null) {
            delete(earlier, out);
        }
    }

    /** An insert, or the new row of an update. Throws {@link BadValueException}, and then changes nothing. */
    public void add(EncodedRow row, long eventTime, Output out) throws IOException {
        Retraction old = waiting.isEmpty() ? null : waiting.get(row.hash(key));
        long replacedEventTime = eventTime;
        if (old != null && old.row().isSameIn(key, row)) {
            int rise = number(row, version).compareTo(number(old.row(), version));
            if (rise < 0) {
                throw slot(version)
                        .badValue("the version of a key falls from " + number(old.row(), version) + " to "
                                + number(row, version) + ", so the table would keep the older row");
            }
            boolean samePartition = old.row().isSameIn(partitioning, row);
            boolean inPlace = samePartition && old.row().isSameIn(sorting, row);
            if (rise == 0 && !samePartition && old.row().isSameIn(plainSorting, row)) {
                breakTie(old.row(), row);
            }
            waiting.remove(row.hash(key));
            if (inPlace) {
                replacedEventTime = old.eventTime();
            } else {
                delete(old, out);
            }
        }
        long hash = row.hash(placeAndVersion);
        recent[indexOf(hash)] = hash;
        out.add(row, eventTime, replacedEventTime);
    }

    /**
     * Among equal versions in different partitions, FINAL keeps the row in the last partition by name, however old. So
     * the delete in the old partition must have a lower version than the new row.
     *
     * <p>The tie usually comes from a version that is the change's position in the log, which both rows of an update
     * carry. The stored row is then older, and one less still deletes it. If the stored row has this very version, no
     * delete can help, and the new row wins only if its partition is the later one.
     */
    private void breakTie(EncodedRow old, EncodedRow row) {
        long hash = old.hash(placeAndVersion);
        boolean canLower = recent[indexOf(hash)] != hash && number(old, version).signum() != 0;
        if (!(canLower && old.isSameIn(sorting, row))
                && (movesForwardInTime(old, row) || !places.movesBack(old, row))) {
            return;
        }
        if (canLower) {
            byte[] bytes = old.bytes().array();
            int at = old.start(version);
            while (bytes[at]-- == 0 && at + 1 < old.end(version)) {
                at++;
            }
        } else {
            throw slot(version)
                    .badValue("the version stays " + number(row, version) + " in an update that moves a row to an"
                            + " earlier partition, where FINAL would not find it; raise the version with every update");
        }
    }

    private boolean movesForwardInTime(EncodedRow old, EncodedRow row) {
        return IntStream.of(partitioning)
                .allMatch(field -> old.isSameIn(new int[] {field}, row)
                        || (List.of(Family.DATE, Family.DATE_TIME)
                                        .contains(slot(field).type().family())
                                && !slot(field).type().nullable()
                                && number(row, field).compareTo(number(old, field)) > 0));
    }

    /** Writes the retractions that no new row has followed. */
    public void flush(Output out) throws IOException {
        for (Retraction retraction : waiting.values()) {
            delete(retraction, out);
        }
        waiting.clear();
    }

    private void delete(Retraction retraction, Output out) throws IOException {
        EncodedRow row = retraction.row();
        row.bytes().array()[row.start(deleteMark)] = 1;
        out.add(row, retraction.eventTime(), retraction.eventTime());
    }

    /** A field that RowBinary has as an integer, as it has every type of version. */
    private BigInteger number(EncodedRow row, int field) {
        byte[] bigEndian = new byte[row.end(field) - row.start(field)];
        for (int i = 0; i < bigEndian.length; i++) {
            bigEndian[i] = row.bytes().array()[row.end(field) - 1 - i];
        }
        String type = slot(field).type().name();
        return type.startsWith("UInt") || type.equals("Date") || type.equals("DateTime")
                ? new BigInteger(1, bigEndian)
                : new BigInteger(bigEndian);
    }

    private Slot slot(int field) {
        return layout.slots().get(field);
    }

    private static int indexOf(long hash) {
        return Long.hashCode(hash) & (REMEMBERED_ROWS - 1);
    }
}
