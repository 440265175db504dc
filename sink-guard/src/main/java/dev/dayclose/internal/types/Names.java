package dev.dayclose.internal.types;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Matches the names of a user's fields with those in ClickHouse, so that {@code soldAt} finds {@code sold_at}. */
public final class Names {
    private Names() {}

    /** The position of the name itself, or else of the only one that differs just in case and underscores; or -1. */
    public static int find(String name, List<String> names) {
        if (names.contains(name)) {
            return names.indexOf(name);
        }
        int[] alike = IntStream.range(0, names.size())
                .filter(i -> plain(names.get(i)).equals(plain(name)))
                .toArray();
        return alike.length == 1 ? alike[0] : -1;
    }

    private static String plain(String name) {
        return name.replace("_", "").toLowerCase(Locale.ROOT);
    }

    /**
     * For each field of a tuple, the position of the given field that goes into it. The names decide if they all match,
     * and otherwise the positions. Throws {@link Misfit} if names and positions then disagree.
     */
    public static int[] order(List<String> given, ColumnType tuple) {
        return order(given, tuple.elements().size(), tuple.fieldNames());
    }

    static int[] order(List<String> given, int size, List<String> names) {
        if (given.size() != size) {
            throw new Misfit("the value has the fields " + given + ", but the tuple has " + size);
        }
        int[] byName = names.stream().mapToInt(name -> find(name, given)).toArray();
        if (Arrays.stream(byName).filter(found -> found >= 0).distinct().count() == size) {
            return byName;
        }
        for (int i = 0; i < byName.length; i++) {
            if (byName[i] >= 0 && byName[i] != i) {
                throw new Misfit("the fields " + given + " do not all match " + names
                        + " by name, and by position " + given.get(byName[i]) + " would not go into its namesake;"
                        + " give the fields the same names");
            }
        }
        return IntStream.range(0, size).toArray();
    }
}
