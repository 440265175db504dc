package dev.dayclose.recon.store;

import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.state.StateTable;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Removes the values of report keys from the stored rows about some days. The totals stay. */
public record KeyValues(StoredRows rows) {
    private static final String TEXT = "\"(?:\\\\.|[^\"\\\\])*\"";
    private static final String WORST_KEYS = "\"worstKeys\":\\[(?:" + TEXT + "|[^\\]\"])+\\]";

    /** A reason for holding a day can quote a key, or a server's error that does. */
    private static final String OBSTACLE = "\"obstacle\":" + TEXT;

    private static final String PURGED = "The reason was purged. Run with --full to see it again.";

    /**
     * Returns the state tables in which some replica still has such values.
     *
     * @param repairs the ids of the repairs of those days
     */
    public List<TableName> purge(Collection<LocalDate> days, List<String> repairs) {
        String dates = Sql.array(days.stream().map(LocalDate::toString).toList());
        Function<String, String> cleaned =
                column -> "replaceRegexpAll(replaceRegexpAll(%s, %s, '\"worstKeys\":[]'), %s, %s)"
                        .formatted(
                                column,
                                Sql.literal(WORST_KEYS),
                                Sql.literal(OBSTACLE),
                                Sql.literal("\"obstacle\":\"" + PURGED + "\""));
        String reason =
                "if(outcome IN ('held', 'failed', 'drifted') AND reason != '', " + Sql.literal(PURGED) + ", reason)";
        String body = "body = " + cleaned.apply("body");
        List<TableName> left = new ArrayList<>();
        String dirty = " AND NOT (" + body + ")";
        String drift = "drift = " + cleaned.apply("drift");
        left.addAll(update(ClickHouseState.COMPARISONS, body, "has(" + dates + ", left(piece, 10))" + dirty));
        if (!repairs.isEmpty()) {
            left.addAll(update(ClickHouseState.REPAIRS, body, "id IN " + Sql.array(repairs) + dirty));
        }
        left.addAll(update(
                ClickHouseHistory.RESULTS,
                drift + ", reason = " + reason,
                "has(" + dates + ", toString(day)) AND NOT (" + drift + " AND reason = " + reason + ")"));
        return left;
    }

    /** Returns the tables in which some row still meets the condition. */
    private List<TableName> update(StateTable table, String assignments, String condition) {
        return rows.tables().stream()
                .flatMap(places -> Stream.of(places.own(), places.commonHere()))
                .distinct()
                .filter(place -> !place.update(table, assignments, condition))
                .map(place -> place.store().nameOf(table))
                .toList();
    }
}
