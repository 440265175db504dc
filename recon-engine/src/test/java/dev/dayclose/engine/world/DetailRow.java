package dev.dayclose.engine.world;

import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;

/** A row of a detail table. Of the rows with one day and id, the highest version counts, unless it is marked as deleted. */
public record DetailRow(LocalDate day, long id, int version, boolean deleted) {
    /** Rows with this id or a higher one go to the second detail table. */
    static final long SECOND_FEED = 1_000_000;

    static final Comparator<DetailRow> ORDER = Comparator.comparing(DetailRow::day)
            .thenComparingLong(DetailRow::id)
            .thenComparingInt(DetailRow::version);

    int feed() {
        return id < SECOND_FEED ? 0 : 1;
    }

    /** The first hundred ids of a table have the keys 0 to 2. Later ones can also bring the keys 3 and 4. */
    Key key() {
        long number = id % SECOND_FEED;
        return new Key(day, (int) (number < 100 ? number % 3 : number % 5));
    }

    /** Positive, and so varied that two different sets of rows hardly ever add up to the same. */
    long amount() {
        return (1L << 30) + (hash() >>> 34);
    }

    long hash() {
        return mix(((day.toEpochDay() * 10_000_019 + id) * 1_000_003 + version) * 2 + (deleted ? 1 : 0));
    }

    boolean isVersionOf(DetailRow other) {
        return id == other.id && day.equals(other.day);
    }

    /** What a merge keeps. */
    static List<DetailRow> newest(List<DetailRow> rows) {
        List<DetailRow> newest = new ArrayList<>(rows);
        newest.sort(ORDER);
        for (int at = newest.size() - 2; at >= 0; at--) {
            if (newest.get(at).isVersionOf(newest.get(at + 1))) {
                newest.remove(at);
            }
        }
        return newest;
    }

    static long mix(long number) {
        return new SplittableRandom(number).nextLong();
    }
}
