package dev.dayclose.recon.compare;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.recon.schema.Measure;
import dev.dayclose.recon.schema.RowHash;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The parts of a {@link KeyComparison} that differ with the kind of measure. In them, {@code #} stands for the measure's number.
 * {@code dayclose_a#} and {@code dayclose_b#} are its folds for the report and the truth, and {@code a#} and {@code b#} what is compared of those.
 *
 * @param tolerance how far two floats may differ, relative to their size
 * @param reportFolded whether the report gives one row for a key, so that a set need not be merged to tell its size
 * @param truthFolded the same for the second side
 */
public record MeasureSql(Measure measure, int number, double tolerance, boolean reportFolded, boolean truthFolded) {
    /** A Float32 column keeps seven digits, and every merge rounds it again. */
    private static final double FLOAT32_TOLERANCE = 1e-4;

    /** Sums that cancel to nearly nothing are judged as if they had this size. */
    private static final int SMALLEST_SCALE = 1000;

    private static final String NUMBER = "'-?[0-9]+(?:[.][0-9]+)?(?:e-?[0-9]+)?'";

    /** The text with the measure's number for each {@code #}. It must hold no name of the user's. */
    String numbered(String text) {
        return text.replace("#", Integer.toString(number));
    }

    /**
     * The aggregates of both sides, of both together where that shows whether the truth contains the report's value, and of the weights.
     *
     * @param inBoth a condition that holds at least for the rows of the keys that both sides have
     */
    String folds(String inBoth) {
        String folds = side("dayclose_left", reportFolded)
                + numbered(" AS dayclose_a#, ")
                + side("NOT dayclose_left", truthFolded)
                + numbered(" AS dayclose_b#");
        if (measure.hasReadableWeight()) {
            folds += ", " + weight("dayclose_left") + numbered(" AS dayclose_wa#, ") + weight("NOT dayclose_left")
                    + numbered(" AS dayclose_wb#");
        }
        if (measure.promise() == Measure.Promise.EXTREME) {
            folds += ", groupArrayIf(" + measure.value() + numbered(", dayclose_left) AS dayclose_rows#");
        }
        return needsUnion() ? folds + ", " + fold(inBoth) + numbered(" AS dayclose_u#") : folds;
    }

    private String side(String condition, boolean folded) {
        return foldsToSize(folded)
                ? "maxIf(finalizeAggregation(" + measure.value() + "), " + condition + ")"
                : fold(condition);
    }

    private boolean foldsToSize(boolean folded) {
        return folded && measure.promise() == Measure.Promise.SET && measure.isState();
    }

    private boolean needsUnion() {
        return measure.promise() == Measure.Promise.SET
                || (measure.merging() == Measure.Merging.ABSORBED
                        && Set.of(Measure.Promise.EXACT, Measure.Promise.UNORDERED)
                                .contains(measure.promise()));
    }

    private String fold(String condition) {
        String arguments = measure.value();
        if (!measure.mapKeys().isEmpty()) {
            arguments = measure.mapKeys().stream()
                            .map(Sql::identifier)
                            .collect(joining(", ", "arrayMap(dayclose_x -> toString(dayclose_x), arrayZip(", ")), "))
                    + arguments;
        }
        return switch (measure.promise()) {
            case DIMENSION -> "groupUniqArrayIf(2)(toString(tuple(" + arguments + ")), " + condition + ")";
            case NEWEST_ROW -> "groupUniqArrayIf(" + arguments + ", " + condition + ")";
            case EXTREME, QUANTILE, SET -> measure.isState() ? state(measure, condition) : plain(arguments, condition);
            default -> plain(arguments, condition);
        };
    }

    private String plain(String arguments, String condition) {
        return measure.function() + "If" + measure.parameters() + "(" + arguments + ", " + condition + ")";
    }

    /** The merged state of the rows that meet a condition. */
    static String state(Measure measure, String condition) {
        return measure.function() + "StateIf" + measure.parameters() + "(" + measure.value() + ", " + condition + ")";
    }

    /** The bytes of a state that count its values. In a mean they follow the sum, and in a state of moments they come first. */
    private String weight(String condition) {
        String bytes = "toString(" + state(measure, condition) + ")";
        if (!measure.function().startsWith("avg")) {
            return "left(" + bytes + ", " + (measure.column().type().contains("Nullable(") ? 9 : 8) + ")";
        }
        String oneValue = argumentTypes(measure).stream()
                .map(type -> ", CAST(1, " + Sql.literal(type) + ")")
                .collect(joining());
        return "substring(%s, length(toString(initializeAggregation(%s%s))))"
                .formatted(bytes, Sql.literal(measure.function().replace("Merge", "State")), oneValue);
    }

    public static List<String> argumentTypes(Measure state) {
        return Tokens.of(state.column().type()).inside(1).split().stream()
                .filter(part -> part.at(0).isName())
                .skip(1)
                .map(Tokens::sql)
                .toList();
    }

    /** {@code a#} and {@code b#}. For argMin or argMax also {@code tied#}: the report's rows that tie with the truth, since a reader may get any of them. */
    String values() {
        // Rows of an unsigned column can cancel by wrapping around, also where the truth has made their type wider.
        String stored = measure.wideType().isPresent() && measure.function().equals("sumWithOverflow")
                ? "CAST(ifNull(dayclose_a#, 0), '" + measure.valueType() + "')"
                : "dayclose_a#";
        return numbered((foldsToSize(reportFolded) ? "ifNull(dayclose_a#, 0)" : value(stored)) + " AS a#, "
                + (foldsToSize(truthFolded) ? "ifNull(dayclose_b#, 0)" : value("dayclose_b#")) + " AS b#"
                + (measure.promise() == Measure.Promise.EXTREME
                        ? ", arrayMap(dayclose_x -> toString(dayclose_x), arrayFilter(dayclose_x -> "
                                + tiesWithTruth("dayclose_x") + ", dayclose_rows#)) AS tied#"
                        : ""));
    }

    private String value(String fold) {
        String format = switch (measure.promise()) {
            case SUM, FLOAT_SUM, MEAN -> exactNumber(measure, "%s");
            // Any nesting of arrays, tuples and maps becomes its text without the numbers, and the numbers.
            case APPROXIMATE ->
                "(replaceRegexpAll(toString(tuple(%1$s)), " + NUMBER + ", '0'), CAST(extractAll(toString(tuple(%1$s)), "
                        + NUMBER + "), 'Array(Float64)'))";
            case UNORDERED, DIMENSION -> "arraySort(%s)";
            case NEWEST_ROW -> "arraySort(%s)[-1]";
            case SET -> "ifNull(finalizeAggregation(%s), 0)";
            // The state lists every value, so its length shows a replay that leaves the quantile as it was.
            case QUANTILE -> "(finalizeAggregation(%1$s), length(toString(%1$s)))";
            case EXTREME -> "toString(%s)";
            case EXACT, IN_ROW, UNFILLED, NONE -> "%s";
        };
        return format.formatted(fold);
    }

    /** A number of the measure in a signed type in which sums of it cannot overflow. */
    public static String exactNumber(Measure measure, String value) {
        String type = measure.valueType();
        return type.startsWith("Float") || measure.promise() == Measure.Promise.MEAN
                ? "toFloat64(ifNull(" + value + ", 0))"
                : type.startsWith("Decimal")
                        ? "toDecimal256(ifNull(" + value + ", 0), " + decimalArgument(type, 1) + ")"
                        : "toInt256(ifNull(" + value + ", 0))";
    }

    /** A decimal type's precision (0) or scale (1). */
    public static int decimalArgument(String type, int index) {
        return Integer.parseInt(Tokens.of(type).inside(1).split().get(index).sql());
    }

    /** What goes into a digest, which the last bits of a float must not change. */
    String hashed(String side) {
        String value = side + number;
        return switch (measure.promise()) {
            case FLOAT_SUM, MEAN -> "toFloat32(" + value + ")";
            case APPROXIMATE -> value + ".1, CAST(" + value + ".2, 'Array(Float32)')";
            default -> value;
        };
    }

    /** Whether two values can differ in a comparison and still give the same digest. */
    static boolean isHashedCoarsely(Measure measure) {
        return switch (measure.promise()) {
            case SET, FLOAT_SUM, MEAN, APPROXIMATE -> true;
            default -> false;
        };
    }

    String isNotZero(String side) {
        String value = side + number;
        return switch (measure.promise()) {
            case SUM -> value + " != 0";
            case FLOAT_SUM -> far(value, "0");
            default -> "toString(tuple(%1$s)) != toString(tuple(defaultValueOfArgumentType(%1$s)))".formatted(value);
        };
    }

    /** Whether some row of the report has another value than the type's default. */
    String isFilled() {
        return measure.isAdditive()
                ? numbered("a# != 0")
                : measure.promise() == Measure.Promise.SET ? numbered("a# > 0") : numbered("dayclose_filled#");
    }

    /** The aggregate behind {@link #isFilled()}, after a comma, if it needs one. */
    String filledFold() {
        return measure.isAdditive() || measure.promise() == Measure.Promise.SET
                ? ""
                : ", max(dayclose_left AND %s != %s) AS dayclose_filled%s"
                        .formatted(
                                RowHash.bytes(List.of(measure.value())),
                                RowHash.bytes(List.of("defaultValueOfArgumentType(" + measure.value() + ")")),
                                number);
    }

    /** A tie of argMin or argMax does not count here. */
    String differs() {
        String differs = switch (measure.promise()) {
            case SUM -> "a# != b#";
            case FLOAT_SUM, MEAN -> far("a#", "b#");
            case APPROXIMATE ->
                "a#.1 != b#.1 OR arrayExists((x, y) -> " + far("x", "y") + ", a#.2, arrayResize(b#.2, length(a#.2)))";
            case SET -> "a# != b# OR a# != " + value("dayclose_u#");
            case EXTREME -> "a# != b# AND NOT " + tiesWithTruth("dayclose_a#");
            case DIMENSION -> "in_a AND in_b AND a# != b#";
            // Of several rows with the newest version, any one may be the last that was inserted.
            case NEWEST_ROW -> "in_a AND in_b AND NOT (has(dayclose_b#, a#) AND a#.1 = b#.1)";
            case EXACT, UNORDERED, QUANTILE, IN_ROW, UNFILLED, NONE -> "toString(tuple(a#)) != toString(tuple(b#))";
        };
        return numbered("(" + differs + (measure.hasReadableWeight() ? " OR dayclose_wa# != dayclose_wb#" : "") + ")");
    }

    /** In a tie, the order in which two states are merged decides the result. */
    private String tiesWithTruth(String state) {
        return "(" + merged(state + ", dayclose_b#") + " != " + merged("dayclose_b#, " + state) + ")";
    }

    /** For a measure that differs: whether the truth only adds to the report's value. */
    String isOnlyShort() {
        return numbered(
                switch (measure.promise()) {
                    case SUM, FLOAT_SUM -> "(a# >= 0 AND a# < b#) OR (a# <= 0 AND a# > b#)";
                    case EXTREME ->
                        "empty(tied#) AND " + merged("dayclose_a#, dayclose_b#") + " = " + merged("dayclose_b#");
                    case NEWEST_ROW -> "a#.1 < b#.1";
                    default ->
                        needsUnion() ? "toString(tuple(" + value("dayclose_u#") + ")) = toString(tuple(b#))" : "0";
                });
    }

    /** Whether fewer values are behind the report's state than behind the truth's; empty if the state does not show that. */
    Optional<String> hasFewerValues() {
        // The bytes of a weight come in rising order of significance.
        String fewer = measure.hasReadableWeight()
                ? "(length(dayclose_wa#), reverse(dayclose_wa#)) < (length(dayclose_wb#), reverse(dayclose_wb#))"
                : measure.promise() == Measure.Promise.QUANTILE
                        ? "a#.2 < b#.2"
                        : measure.promise() == Measure.Promise.UNORDERED && !needsUnion()
                                ? "length(a#) < length(b#)"
                                : null;
        return Optional.ofNullable(fewer).map(this::numbered);
    }

    /** Whether rows that the report lacks can leave it with a value that a repair lowers, as a negative amount or a lower mean does. */
    boolean canFallWithMoreRows() {
        return measure.merging() != Measure.Merging.ABSORBED
                ? !(measure.isAdditive() && measure.valueType().startsWith("UInt"))
                : measure.promise() == Measure.Promise.DIMENSION;
    }

    /** Whether a row without a count, such as an adjustment by hand, can have made it smaller. */
    boolean isSignedSum() {
        return measure.isAdditive() && !measure.valueType().startsWith("UInt");
    }

    /** Whether the truth does not fit the column; empty if it always does. */
    Optional<String> overflows() {
        String type = measure.valueType();
        return measure.wideType()
                .map(wide -> numbered(
                        type.startsWith("Decimal")
                                ? "abs(toFloat64(b#)) * 1e%s >= exp2(%s)"
                                        .formatted(decimalArgument(type, 1), decimalArgument(type, 0) <= 9 ? 31 : 63)
                                : "toInt256(CAST(b#, '" + type + "')) != b#"));
    }

    private String merged(String states) {
        return "toString(tuple(arrayReduce(" + Sql.literal(measure.function()) + ", [" + states + "])))";
    }

    private String far(String a, String b) {
        double relative = measure.valueType().equals("Float32") ? Math.max(FLOAT32_TOLERANCE, tolerance) : tolerance;
        return "if(isFinite(%1$s) AND isFinite(%2$s), abs(%1$s - %2$s) > greatest(%3$s * greatest(abs(%1$s), abs(%2$s)), %4$s), toString(%1$s) != toString(%2$s))"
                .formatted(a, b, relative, tolerance * SMALLEST_SCALE);
    }

    /**
     * Each rounding can have lost one step. A replay makes a sum larger, so an excess gets less room: one step if the view only rounds
     * down, and else three times the root of the roundings, which is ample for errors in both directions.
     *
     * @param roundings SQL for the most that there can have been
     */
    String beyondRounding(String roundings) {
        String excess = "least(toFloat64(%1$s), toFloat64(%2$s))"
                .formatted(roundings, measure.rounding().mayRise() ? "3 * sqrt(" + roundings + ")" : "1");
        return "NOT (%3$s > 0 AND toFloat64(a%1$s - b%1$s) * if(b%1$s < 0, -1, 1) / %2$s BETWEEN -0.5 - %3$s AND 0.5 + %4$s)"
                .formatted(number, measure.rounding().step(), roundings, excess);
    }
}
