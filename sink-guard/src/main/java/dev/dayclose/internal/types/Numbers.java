package dev.dayclose.internal.types;

import dev.dayclose.internal.types.ColumnType.Family;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.stream.LongStream;

/** Integers, decimals and Bool. Any Java number is taken if the column can hold it unchanged. */
final class Numbers {
    /** More than the widest type has. It keeps a value such as 1E+999999999 from being expanded. */
    private static final int MOST_DIGITS = 80;

    /** A long holds every number of this many digits. */
    private static final int LONG_DIGITS = 18;

    private static final long[] POWERS_OF_TEN =
            LongStream.iterate(1, power -> 10 * power).limit(LONG_DIGITS + 1).toArray();

    private Numbers() {}

    static ColumnType signed(int bits) {
        BigInteger limit = BigInteger.ONE.shiftLeft(bits - 1);
        return integer("Int", bits, limit.negate(), limit.subtract(BigInteger.ONE));
    }

    static ColumnType unsigned(int bits) {
        return integer(
                "UInt", bits, BigInteger.ZERO, BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE));
    }

    private static ColumnType integer(String prefix, int bits, BigInteger least, BigInteger most) {
        return ColumnType.of(
                prefix + bits,
                Family.INTEGER,
                new IntegerWriter(bits / Byte.SIZE, least, most, nearestLong(least), nearestLong(most)));
    }

    private static long nearestLong(BigInteger number) {
        return number.max(BigInteger.valueOf(Long.MIN_VALUE))
                .min(BigInteger.valueOf(Long.MAX_VALUE))
                .longValue();
    }

    private record IntegerWriter(int width, BigInteger least, BigInteger most, long leastLong, long mostLong)
            implements ValueWriter {
        @Override
        public void write(Object value, Bytes out) {
            // Each class has a branch of its own, since Number.longValue would be a slow call with many targets.
            if (value instanceof Long number) {
                writeLong(number, out);
            } else if (value instanceof Integer number) {
                writeLong(number, out);
            } else if (value instanceof Byte number) {
                writeLong(number, out);
            } else if (value instanceof Short number) {
                writeLong(number, out);
            } else if (value instanceof Boolean flag) {
                writeLong(flag ? 1 : 0, out);
            } else {
                writeAnyNumber(value, out);
            }
        }

        @Override
        public void writeLong(long value, Bytes out) {
            if (value < leastLong || value > mostLong) {
                throw Misfit.outOfRange(value, least, most);
            }
            out.putInteger(value, width);
        }

        private void writeAnyNumber(Object value, Bytes out) {
            BigInteger number = unscaled(value, 0);
            if (number.compareTo(least) < 0 || number.compareTo(most) > 0) {
                throw Misfit.outOfRange(value, least, most);
            }
            out.putInteger(number, width);
        }
    }

    static ColumnType decimal(int precision, int scale) {
        int width = precision <= 9 ? 4 : precision <= 18 ? 8 : precision <= 38 ? 16 : 32;
        BigInteger limit = BigInteger.TEN.pow(precision);
        return ColumnType.of(
                "Decimal", Family.DECIMAL, new DecimalWriter(width, precision, scale, limit, nearestLong(limit)));
    }

    private record DecimalWriter(int width, int precision, int scale, BigInteger limit, long longLimit)
            implements ValueWriter {
        @Override
        public void write(Object value, Bytes out) {
            if (value instanceof BigDecimal number && number.precision() <= LONG_DIGITS) {
                // Unlike unscaledValue, this makes no BigInteger.
                writeDecimal(number.scaleByPowerOfTen(number.scale()).longValue(), number.scale(), out);
            } else {
                writeAnyNumber(value, out);
            }
        }

        @Override
        public void writeDecimal(long unscaled, int givenScale, Bytes out) {
            long shift = (long) scale - givenScale;
            if (shift >= 0 && shift <= LONG_DIGITS) {
                long factor = POWERS_OF_TEN[(int) shift];
                long number = unscaled * factor;
                boolean exact = Math.multiplyHigh(unscaled, factor) == number >> 63;
                if (exact && number < longLimit && number > -longLimit) {
                    out.putInteger(number, width);
                    return;
                }
            }
            writeAnyNumber(BigDecimal.valueOf(unscaled, givenScale), out);
        }

        private void writeAnyNumber(Object value, Bytes out) {
            BigInteger number = unscaled(value, scale);
            if (number.abs().compareTo(limit) >= 0) {
                throw Misfit.of(value, "has more than " + (precision - scale) + " digits before the point");
            }
            out.putInteger(number, width);
        }
    }

    private static BigInteger unscaled(Object value, int scale) {
        BigDecimal number = decimalOf(value);
        if (number.signum() == 0) {
            return BigInteger.ZERO;
        }
        long digitsBeforePoint = (long) number.precision() - number.scale();
        if (digitsBeforePoint > MOST_DIGITS) {
            throw Misfit.of(value, "is too large");
        }
        if (number.scale() > scale && number.stripTrailingZeros().scale() > scale) {
            throw Misfit.of(
                    value,
                    (scale == 0 ? "is not a whole number" : "has more than " + scale + " digits after the point")
                            + "; round it first");
        }
        return number.setScale(scale).unscaledValue();
    }

    /** A float stands for the decimal that it prints as, so 0.1 is one tenth. */
    static BigDecimal decimalOf(Object value) {
        if (value instanceof BigDecimal number) {
            return number;
        }
        if (value instanceof BigInteger number) {
            return new BigDecimal(number);
        }
        if (isSmallInteger(value)) {
            return BigDecimal.valueOf(((Number) value).longValue());
        }
        if (!(value instanceof Double || value instanceof Float)) {
            throw Misfit.wrongClass(value, "a number");
        }
        if (!Double.isFinite(((Number) value).doubleValue())) {
            throw Misfit.of(value, "is not a finite number");
        }
        // The text of a large float is not its value: 2147483648f prints as 2.14748365E9.
        double number = ((Number) value).doubleValue();
        return number == Math.rint(number) ? new BigDecimal(number) : new BigDecimal(value.toString());
    }

    static ColumnType bool() {
        return ColumnType.of("Bool", Family.BOOL, (value, out) -> {
            if (!(value instanceof Boolean flag)) {
                throw Misfit.wrongClass(value, "a Boolean");
            }
            out.putByte(flag ? 1 : 0);
        });
    }

    static boolean isSmallInteger(Object value) {
        return value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte;
    }
}
