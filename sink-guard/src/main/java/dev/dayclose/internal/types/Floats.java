package dev.dayclose.internal.types;

import dev.dayclose.internal.types.ColumnType.Family;
import java.math.BigDecimal;
import java.math.MathContext;

/** The floating-point types. Any Java number is taken if it loses no digit. */
final class Floats {
    private Floats() {}

    static ColumnType float64() {
        return ColumnType.of("Float64", Family.FLOAT, (value, out) -> {
            double number = value instanceof Double exact ? exact : toDouble(value);
            out.putInteger(Double.doubleToRawLongBits(number), Double.BYTES);
        });
    }

    static ColumnType float32() {
        return ColumnType.of("Float32", Family.FLOAT, (value, out) -> {
            float number = value instanceof Float exact ? exact : toFloat(value);
            out.putInteger(Float.floatToRawIntBits(number), Float.BYTES);
        });
    }

    /** A BFloat16 is the upper half of a float. */
    static ColumnType bfloat16() {
        return ColumnType.of("BFloat16", Family.FLOAT, (value, out) -> {
            int bits = Float.floatToIntBits(value instanceof Float exact ? exact : toFloat(value));
            if ((bits & 0xffff) != 0) {
                throw Misfit.of(
                        value,
                        "would become " + Float.intBitsToFloat(bits & 0xffff_0000)
                                + "; clear the float's lower 16 bits first");
            }
            out.putInteger(bits >> 16, Short.BYTES);
        });
    }

    static double toDouble(Object value) {
        return value instanceof Float narrow
                ? narrow
                : unchanged(value, Numbers.decimalOf(value).doubleValue(), "double")
                        .doubleValue();
    }

    private static float toFloat(Object value) {
        return value instanceof Double wide && Double.compare(wide.floatValue(), wide) == 0
                ? wide.floatValue()
                : unchanged(value, Numbers.decimalOf(value).floatValue(), "float")
                        .floatValue();
    }

    /** The float, if it equals the value or prints as it. */
    private static Number unchanged(Object value, Number rounded, String javaType) {
        BigDecimal number = value instanceof Double wide && Double.isFinite(wide)
                ? BigDecimal.valueOf(wide)
                : Numbers.decimalOf(value);
        if (!Double.isFinite(rounded.doubleValue()) || !printsAs(rounded, number)) {
            throw Misfit.of(value, "would become " + rounded + "; convert it to " + javaType + " first");
        }
        return rounded;
    }

    /** Programs print a float with the fewest digits that tell it apart, or rounded to a fixed number of them. */
    private static boolean printsAs(Number rounded, BigDecimal number) {
        return number.compareTo(new BigDecimal(rounded.toString())) == 0
                || number.compareTo(new BigDecimal(rounded.doubleValue()).round(new MathContext(number.precision())))
                        == 0;
    }
}
