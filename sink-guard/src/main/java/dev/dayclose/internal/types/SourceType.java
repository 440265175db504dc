package dev.dayclose.internal.types;

import dev.dayclose.internal.types.ColumnType.Family;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** The declared type of a user's field, in Java or in Flink SQL. It shows at start-up whether any value could fit a column. */
public interface SourceType {
    Set<Family> TEXT = Set.of(
            Family.STRING, Family.FIXED_STRING, Family.UUID, Family.ENUM, Family.IP_ADDRESS, Family.JSON, Family.GEO);
    Set<Family> BYTES = Set.of(Family.STRING, Family.FIXED_STRING, Family.JSON);
    Set<Family> WHOLE_NUMBER = Set.of(Family.INTEGER, Family.DECIMAL, Family.FLOAT, Family.ENUM);
    Set<Family> BOOLEAN = Set.of(Family.BOOL, Family.INTEGER);
    Set<Family> LIST = Set.of(Family.ARRAY, Family.SPECIAL_ARRAY, Family.TUPLE);
    Set<Family> MAP = Set.of(Family.MAP, Family.JSON);
    Set<Family> STRUCT = Set.of(Family.TUPLE, Family.JSON);

    /** The families that take some of its values. */
    Set<Family> families();

    /** A list's element, a map's key and value, or the fields. None if they are unknown, and then they fit anything. */
    List<SourceType> elements();

    /** None unless it has named fields. */
    List<String> fieldNames();

    /** Throws {@link Misfit} if it has fields that cannot be matched with a tuple's. */
    default boolean fits(ColumnType column) {
        if (!families().contains(column.family())) {
            return switch (column.family()) {
                case DYNAMIC -> !families().isEmpty();
                case VARIANT -> column.elements().stream().anyMatch(this::fitsQuietly);
                case GEO -> fits(column.elements().get(0));
                default -> false;
            };
        }
        List<SourceType> elements = elements();
        if (elements.isEmpty() || column.elements().isEmpty()) {
            return true;
        }
        int[] order = fieldNames().isEmpty() ? null : Names.order(fieldNames(), column);
        // A list's one element stands for every field of a tuple.
        return IntStream.range(0, column.elements().size())
                .allMatch(i -> elements.get(order == null ? Math.min(i, elements.size() - 1) : order[i])
                        .fits(column.elements().get(i)));
    }

    private boolean fitsQuietly(ColumnType column) {
        try {
            return fits(column);
        } catch (Misfit e) {
            return false;
        }
    }
}
