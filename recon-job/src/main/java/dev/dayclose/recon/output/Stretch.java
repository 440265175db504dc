package dev.dayclose.recon.output;

import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * One row of a table for a terminal, which stands for one day or for several that say the same.
 *
 * @param note empty if the next row has the same reason, which is then printed once, under the last of them
 */
record Stretch<T>(T first, String days, String note) {
    private static final int SHORTEST = 4;

    /** Joins the items that follow each other and are the same. */
    static <T> List<Stretch<T>> of(
            List<T> items, Function<T, LocalDate> day, Function<T, Object> sameness, Function<T, String> reason) {
        // Reasons that differ only in the day that they tell the user to name are the same.
        Function<T, String> general = item -> reason.apply(item).replace("--day " + day.apply(item), "--day DAY");
        List<Stretch<T>> rows = new ArrayList<>();
        int sharedFrom = 0;
        int start = 0;
        while (start < items.size()) {
            T first = items.get(start);
            int same = (int) items.subList(start, items.size()).stream()
                    .map(sameness)
                    .takeWhile(sameness.apply(first)::equals)
                    .count();
            int end = start + (same < SHORTEST ? 1 : same);
            String toLast = " to " + day.apply(items.get(end - 1));
            String note = sharedFrom == start || reason.apply(first).isEmpty()
                    ? reason.apply(first)
                    : day.apply(items.get(sharedFrom)) + toLast + ": " + general.apply(first);
            boolean continues =
                    end < items.size() && general.apply(items.get(end)).equals(general.apply(first));
            rows.add(new Stretch<>(
                    first,
                    day.apply(first) + (same < SHORTEST ? "" : toLast + " (" + same + " days)"),
                    continues ? "" : note));
            sharedFrom = continues ? sharedFrom : end;
            start = end;
        }
        return rows;
    }
}
