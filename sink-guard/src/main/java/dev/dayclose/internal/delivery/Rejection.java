package dev.dayclose.internal.delivery;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.internal.batch.BatchSender;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * A row that the server does not take.
 *
 * @param code that of the error with which an insert of the row fails
 */
record Rejection(int position, String column, int code, String reason) {
    private static final int VIOLATED_CONSTRAINT = 469;

    /** A value cannot be parsed or converted, is out of range or NULL, divides by zero, or meets throwIf. */
    private static final Set<Integer> OF_A_VALUE = Set.of(
            6,
            26,
            27,
            32,
            38,
            41,
            69,
            70,
            72,
            117,
            131,
            153,
            190,
            321,
            349,
            376,
            395,
            407,
            VIOLATED_CONSTRAINT,
            675,
            676,
            691);

    private static final int SAMPLES = 8;

    /** Finds up to about {@code enough} such rows, by halving the runs of rows that fail a test. */
    static List<Rejection> find(RowQueries queries, List<RowTrial> tests, List<Integer> positions, int enough) {
        List<Rejection> found = new ArrayList<>();
        Set<Integer> left = new TreeSet<>(positions);
        for (RowTrial test : tests) {
            if (found.size() < enough && dependsOnRows(queries, test, List.copyOf(left))) {
                queries.chunks(List.copyOf(left)).forEach(chunk -> search(queries, test, chunk, enough, found));
                found.forEach(rejection -> left.remove(rejection.position()));
            }
        }
        return found;
    }

    /** A test that fails for any row, as for want of a grant or of a dictionary, must not send them all away. */
    private static boolean dependsOnRows(RowQueries queries, RowTrial test, List<Integer> rows) {
        int samples = Math.min(SAMPLES, rows.size());
        return IntStream.range(0, samples)
                .anyMatch(sample -> run(queries, test, List.of(rows.get(sample * rows.size() / samples))).stream()
                        .allMatch(rejection -> OF_A_VALUE.contains(rejection.code())));
    }

    private static void search(
            RowQueries queries, RowTrial test, List<Integer> rows, int enough, List<Rejection> found) {
        List<Rejection> result = found.size() < enough ? run(queries, test, rows) : List.of();
        if (result.stream().allMatch(rejection -> rejection.position() >= 0)) {
            found.addAll(result);
        } else {
            search(queries, test, rows.subList(0, rows.size() / 2), enough, found);
            search(queries, test, rows.subList(rows.size() / 2, rows.size()), enough, found);
        }
    }

    /** A rejection has the position -1 if it cannot be told which of the rows caused it. */
    private static List<Rejection> run(RowQueries queries, RowTrial test, List<Integer> rows) {
        int only = rows.size() == 1 ? rows.get(0) : -1;
        String reason = "The row is rejected by " + test.name() + ".";
        try {
            return queries.ask(rows, test::select).stream()
                    .map(row -> test.rowByRow() ? rows.get((int) row.number("position")) : only)
                    .distinct()
                    .map(position -> new Rejection(position, test.column(), VIOLATED_CONSTRAINT, reason))
                    .toList();
        } catch (ClickHouseException e) {
            if (BatchSender.mayPass(e)) {
                throw e;
            }
            return List.of(new Rejection(only, test.column(), e.code(), reason + " " + e.getMessage()));
        }
    }
}
