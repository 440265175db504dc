package dev.dayclose.recon.update;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.recon.compare.MeasureSql;
import dev.dayclose.recon.schema.Measure;
import java.util.List;

/**
 * The new value of one sum in each stored row of a key. The rows give up an excess in turn, the smallest part first, and none passes
 * zero unless the truth does. All rows move the same way, so the key's total stays between its old value and the truth whichever of
 * them a mutation has reached.
 *
 * @param name of the wanted value; the row's old value is that name with {@code _old}
 */
record SumEdit(Measure measure, String name) {
    /** Window functions over the key's rows, each after a comma. */
    String totals() {
        return """
                , %1$s AS #_x, %2$s AS #_t, if(isFinite(toFloat64(#_x)), #_x - #_x, #_t - #_t) AS #_zero,
                  sum(#_x) OVER whole AS #_total, sum(#_x) OVER later AS #_later,
                  sum(least(#_x, #_zero)) OVER whole AS #_negative, sum(least(#_x, #_zero)) OVER earlier AS #_negative_before,
                  sum(greatest(#_x, #_zero)) OVER whole AS #_positive, sum(greatest(#_x, #_zero)) OVER earlier AS #_positive_before""".replace("#", name).formatted(number(name + "_old"), number(name));
    }

    private String number(String column) {
        return MeasureSql.exactNumber(measure, measure.isState() ? "finalizeAggregation(" + column + ")" : column);
    }

    /** The row's new number, after a comma, as the name with {@code _number}. */
    String newNumber() {
        return """
                , multiIf(#_total = #_t, #_x,
                          NOT isFinite(toFloat64(#_total - #_t)), if(dayclose_keeps, #_t, defaultValueOfArgumentType(#_t)),
                          dayclose_rank = 1 AND #_t < #_negative, #_t - (#_negative - least(#_x, #_zero)),
                          dayclose_rank = 1 AND #_t > #_positive, #_t - (#_positive - greatest(#_x, #_zero)),
                          #_total > #_t, greatest(least(#_t - #_negative_before - #_later, #_x), least(#_x, #_zero)),
                          least(greatest(#_t - #_positive_before - #_later, #_x), greatest(#_x, #_zero))) AS #_number""".replace("#", name);
    }

    String changes() {
        return "#_number != #_x".replace("#", name);
    }

    String isZero() {
        return name + "_number = 0";
    }

    /** The new value in the column's type. The only row of a key takes the wanted value as it is, NULL included. */
    String newValue() {
        String type = Sql.literal(Column.plain(measure.column().type()));
        return "multiIf(dayclose_rows = 1, CAST(%1$s, %2$s), %3$s, CAST(%4$s, %2$s), CAST(%1$s_old, %2$s))"
                .formatted(name, type, changes(), measure.isState() ? stateBytes(name + "_number") : name + "_number");
    }

    /** No function gives a state with a chosen total, so that is made from its bytes. A count is a varint. */
    private String stateBytes(String total) {
        String bytes = measure.function().startsWith("count")
                ? "arrayStringConcat(arrayMap(i -> char(bitOr(bitAnd(bitShiftRight(toUInt64(%s), 7 * i), 127), if(i < 9, 128, 0))), range(10)))"
                        .formatted(total)
                : "reinterpretAsFixedString(CAST(%s, '%s'))".formatted(total, totalType());
        return "concat(%s, %s)".formatted(hasNullFlag() ? "char(1)" : "''", bytes);
    }

    /** Whether the state begins with a byte that says that it has seen a value. */
    private boolean hasNullFlag() {
        List<String> arguments = MeasureSql.argumentTypes(measure);
        return measure.function().startsWith("count")
                ? measure.function().contains("If") && arguments.stream().anyMatch(type -> type.startsWith("Nullable("))
                : arguments.get(0).contains("Nullable(");
    }

    /** The type in which {@code sum} adds the column's values. */
    private String totalType() {
        String type = measure.valueType();
        if (type.startsWith("Decimal")) {
            return "Decimal(" + (MeasureSql.decimalArgument(type, 0) > 38 ? 76 : 38) + ", "
                    + MeasureSql.decimalArgument(type, 1) + ")";
        }
        return type.matches("UInt(8|16|32)|Bool") ? "UInt64" : type.matches("Int(8|16|32)") ? "Int64" : type;
    }
}
