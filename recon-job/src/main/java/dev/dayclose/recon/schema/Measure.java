package dev.dayclose.recon.schema;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A column of a report outside its key, and how it is compared.
 *
 * @param function the aggregate function that folds its rows, such as {@code max} or {@code sumMerge}
 * @param parameters that function's parameters with their brackets, or empty
 * @param valueType the type of the folded value, where it matters
 * @param mapKeys the key columns of the Nested map that it is a value of, or none
 */
public record Measure(
        Column column,
        Promise promise,
        String function,
        String parameters,
        String valueType,
        Replay replay,
        Rounding rounding,
        List<String> mapKeys)
        implements Serializable {

    static final String NUMBER = "U?Int[0-9]+|Decimal.*|Float(32|64)";

    /** How two values of a column are compared.  */
    public enum Promise {
        SUM("a sum, compared exactly"),
        FLOAT_SUM("a sum of floats, compared within --float-tolerance"),
        MEAN("a mean, compared within --float-tolerance, and by its weight"),
        APPROXIMATE("each of its numbers is compared within --float-tolerance"),
        EXACT("compared exactly"),
        UNORDERED("a list, compared in any order"),
        /** It shows only its size. Two are equal if their union is no larger than either. */
        SET("a set, compared by its members"),
        QUANTILE("compared by its value and by the number of values behind it"),
        /** A state of argMin or argMax. */
        EXTREME("compared exactly, but a tie is no drift"),
        /** A plain column outside the key, of which the engine keeps any one value. */
        DIMENSION("compared exactly; it must have one value for each key"),
        /** A column of a ReplacingMergeTree. */
        IN_ROW("compared as part of the newest row"),
        /** No column, but all those of a ReplacingMergeTree's row that are compared. */
        NEWEST_ROW("the newest row of each key, compared under FINAL"),
        /** A value other than the default came from another writer. */
        UNFILLED("not compared: the view does not fill it"),
        NONE("not compared: dependent on the order of rows, or on how they were cut into blocks");

        private final String description;

        Promise(String description) {
            this.description = description;
        }
    }

    /** What inserting some rows a second time does to a column. */
    public enum Replay {
        NO_EFFECT,
        /** It depends on the rows, as for a mean or a conditional sum. */
        MAY_CHANGE,
        CHANGES
    }

    /** What a row does to the column's value when it combines with the others of its key. */
    public enum Merging {
        /** Its number is added. */
        ADDED,
        /** A value that is there already changes nothing, or any one row's value is kept. */
        ABSORBED,
        /** Its state is merged in, and counts again each time. */
        ACCUMULATED
    }

    /** How often each row is there: the one measure of a copy. */
    static final Measure ROWS = new Measure(
            new Column("rows", "UInt64", "ALIAS", "toUInt64(1)"),
            Promise.SUM,
            "sum",
            "",
            "UInt64",
            Replay.CHANGES,
            Rounding.NONE,
            List.of());

    static Measure of(Column column, Promise promise, Replay replay) {
        return new Measure(column, promise, "", "", "", replay, Rounding.NONE, List.of());
    }

    public String name() {
        return column.name();
    }

    /** False for a measure that is computed from the row. */
    public boolean isStored() {
        return column.isStored();
    }

    /** SQL for its value in a row. */
    public String value() {
        return isStored() ? Sql.identifier(name()) : column.defaultExpression();
    }

    public boolean isState() {
        return column.type().startsWith("AggregateFunction");
    }

    public Merging merging() {
        if (function.isEmpty()) {
            return replay == Replay.CHANGES ? Merging.ACCUMULATED : Merging.ABSORBED;
        }
        if (Aggregate.named(function).replay() == Replay.NO_EFFECT
                || Aggregate.named(function).picksAnyRow()) {
            return Merging.ABSORBED;
        }
        // These states hold nothing but the total, and some a flag before it.
        return mapKeys.isEmpty()
                        && function.matches("sum(WithOverflow)?|(sum|count)(If|Array)*Merge")
                        && valueType.matches(NUMBER + "|Bool")
                ? Merging.ADDED
                : Merging.ACCUMULATED;
    }

    /** The type in which the truth of a sum is computed, so that it cannot overflow; empty for any other column. */
    public Optional<String> wideType() {
        if (!function.matches("sum(WithOverflow)?")
                || column.type().contains("WithOverflow")
                || !isStored()
                || promise != Promise.SUM) {
            return Optional.empty();
        }
        String wide = valueType.matches("U?Int(8|16|32|64)|Int128")
                ? "Int128"
                : valueType.matches("Decimal\\((\\d|1[0-8]), .*") ? valueType.replaceFirst("\\d+", "38") : null;
        return Optional.ofNullable(wide)
                .map(type -> column.type().contains("Nullable(") ? "Nullable(" + type + ")" : type);
    }

    /** Whether the number of values behind its state can be read from the state's bytes. */
    public boolean hasReadableWeight() {
        return isCompared() && function.matches("(avg|(var|stddev|covar|skew|kurt)(Pop|Samp)|corr)(If)?Merge");
    }

    /** Whether a replay can change what a reader gets from several keys together, and leave what is compared of each as it was. */
    boolean canHideAReplay() {
        boolean weighted = isState()
                && !hasReadableWeight()
                && promise != Promise.QUANTILE
                && (function.startsWith("quantile")
                        || Set.of(Promise.MEAN, Promise.APPROXIMATE)
                                .contains(Aggregate.named(function).kind().promise()));
        return replay != Replay.NO_EFFECT && (!isCompared() || weighted);
    }

    /** The measure of a column that two feeds fill. */
    Measure and(Measure other) {
        if (promise == Promise.UNFILLED && other.promise != Promise.UNFILLED) {
            return other.and(this);
        }
        boolean comparable =
                promise == other.promise || (other.promise == Promise.UNFILLED && (isAdditive() || isState()));
        return new Measure(
                column,
                comparable ? promise : Promise.NONE,
                function,
                parameters,
                valueType,
                replay == other.replay ? replay : Replay.MAY_CHANGE,
                rounding.plus(other.rounding),
                mapKeys);
    }

    public boolean isAdditive() {
        return promise == Promise.SUM || promise == Promise.FLOAT_SUM;
    }

    public boolean isCompared() {
        return promise != Promise.NONE && promise != Promise.UNFILLED && promise != Promise.IN_ROW;
    }

    /** How it is compared, for people. */
    public String description() {
        return rounding.isNone() ? promise.description : "a rounded sum, compared within what each block can lose";
    }
}
