package dev.dayclose.internal.encode;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.InetAddresses;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Random values of every type go through the encoder into a table. The server must then hold the very values that it
 * computes from SQL expressions, which share no code with the encoder. {@code -Dtypes.seed} gives other values.
 */
class RandomValuesTest {
    private static final int ROWS = 12;
    private static final int NESTED_TYPES = 30;

    private final Random random = new Random(Long.getLong("types.seed", 24));

    /** The same value in Java and in SQL. */
    private record Value(Object java, String sql) {}

    private record Type(String name, Supplier<Value> values) {
        Value next() {
            Value value = values.get();
            return new Value(value.java(), "CAST(" + value.sql() + ", " + Sql.literal(name) + ")");
        }
    }

    @Test
    void randomValuesOfEveryTypeArriveUnchanged() throws IOException {
        try (Loader loader = new Loader(TestServer.single())) {
            List<Type> scalars = scalars();
            List<Type> types = new ArrayList<>(scalars);
            types.addAll(others());
            Stream.generate(() -> nested(scalars, 3)).limit(NESTED_TYPES).forEach(types::add);
            if (loader.database
                    .query("SELECT count() FROM system.data_type_families WHERE name IN ('Geometry', 'QBit')")
                    .equals("2")) {
                types.addAll(ofRecentServers());
            }
            List<List<Value>> rows = Stream.generate(
                            () -> types.stream().map(Type::next).toList())
                    .limit(ROWS)
                    .toList();
            String[] names =
                    IntStream.range(0, types.size()).mapToObj(i -> "c" + i).toArray(String[]::new);
            String columns = IntStream.range(0, types.size())
                    .mapToObj(i -> names[i] + " " + types.get(i).name())
                    .collect(joining(", "));
            for (String table : List.of("encoded", "expected")) {
                loader.database.query(
                        "CREATE TABLE {db}." + table + " (" + columns + ") ENGINE = MergeTree ORDER BY ()");
            }

            loader.insert(
                    "encoded",
                    Loader.columns(names),
                    rows.stream()
                            .map(row -> row.stream().map(Value::java).toArray())
                            .toList());
            loader.database.query("INSERT INTO {db}.expected SETTINGS async_insert = 0 VALUES "
                    + rows.stream()
                            .map(row -> row.stream().map(Value::sql).collect(joining(", ", "(", ")")))
                            .collect(joining(", ")));

            List<String> encoded = stored(loader, "encoded", names);
            List<String> expected = stored(loader, "expected", names);
            assertThat(encoded).hasSize(ROWS * types.size());
            for (int i = 0; i < encoded.size(); i++) {
                assertThat(encoded.get(i))
                        .as(rows.get(i / types.size()).get(i % types.size()).sql())
                        .isEqualTo(expected.get(i));
            }
        }
    }

    /** Each stored value as the server encodes it, which also shows the type that a Variant or a Dynamic holds. */
    private static List<String> stored(Loader loader, String table, String[] names) {
        return loader.database
                .query(Stream.of(names)
                        .map(name -> "hex(formatRowNoNewline('RowBinary', " + name + "))")
                        .collect(joining(", ", "SELECT arrayJoin([", "]) FROM {db}." + table)))
                .lines()
                .toList();
    }

    private List<Type> scalars() {
        List<Type> types = new ArrayList<>();
        for (int bits = 8; bits <= 256; bits *= 2) {
            types.add(integer("UInt", bits, BigInteger.ZERO));
            types.add(integer("Int", bits, BigInteger.ONE.shiftLeft(bits - 1)));
        }
        IntStream.of(9, 18, 38, 76).forEach(digits -> types.add(decimal(digits, random.nextInt(digits + 1))));
        IntStream.of(0, 3, 6, 9).forEach(digits -> types.add(dateTime64(digits)));
        types.addAll(List.of(
                float64(),
                float32(),
                new Type("BFloat16", () -> floatOf(random.nextInt(0x7f00_0000) & 0xffff_0000)),
                string(),
                new Type("FixedString(5)", () -> bytes(random.nextInt(6))),
                new Type("Bool", () -> printed(random.nextBoolean())),
                uuid(),
                new Type("Enum8('a\\n' = -128, 'b\\'' = 127)", () -> printed(random.nextBoolean() ? "a\n" : "b'")),
                new Type("Enum16('a' = -30000, 'b' = 300)", () -> printed(random.nextBoolean() ? "a" : "b")),
                new Type(
                        "IPv4",
                        () -> printed(
                                InetAddresses.fromInteger(random.nextInt()).getHostAddress())),
                new Type(
                        "IPv6",
                        () -> printed(InetAddresses.fromIPv6BigInteger(new BigInteger(128, random))
                                .getHostAddress())),
                new Type("Date", () -> printed(LocalDate.ofEpochDay(random.nextInt(1 << 16)))),
                date32(),
                new Type("DateTime('Asia/Tokyo')", () -> {
                    long seconds = random.nextLong(1L << 32);
                    return new Value(Instant.ofEpochSecond(seconds), Long.toString(seconds));
                })));
        return types;
    }

    private List<Type> others() {
        Type point = tuple(List.of(float64(), float64()));
        Type dynamic = new Type(
                "Dynamic",
                () -> pick(List.of(
                                int64(),
                                float64(),
                                float32(),
                                string(),
                                uuid(),
                                date32(),
                                decimal(38, 0),
                                integer("Int", 8, BigInteger.valueOf(128))))
                        .next());
        return List.of(
                new Type("LowCardinality(String)", string().values()),
                new Type("LowCardinality(Nullable(String))", nullable(string()).values()),
                new Type("SimpleAggregateFunction(max, Int64)", int64().values()),
                new Type("Point", point.values()),
                new Type("Ring", array(point).values()),
                new Type("LineString", array(point).values()),
                new Type("MultiLineString", array(array(point)).values()),
                new Type("Polygon", array(array(point)).values()),
                new Type("MultiPolygon", array(array(array(point))).values()),
                new Type(
                        "Variant(String, Int64, UUID, Date32, Array(String))",
                        () -> pick(List.of(string(), int64(), uuid(), date32(), array(string())))
                                .next()),
                dynamic,
                new Type("Array(Dynamic)", () -> list(List.of(dynamic), "[", "]")),
                new Type(
                        "Array(Nested(a Int64, b String))",
                        array(array(tuple(List.of(int64(), string())))).values()),
                new Type("JSON(n Int64, d Decimal(18, 4))", () -> {
                    long number = random.nextLong();
                    BigDecimal decimal = BigDecimal.valueOf(random.nextInt(), 4);
                    return new Value(
                            Map.of("n", number, "d", decimal),
                            "'{\"n\": " + number + ", \"d\": \"" + decimal.toPlainString() + "\"}'");
                }),
                new Type("JSON", () -> {
                    Value text = string().values().get();
                    long number = random.nextLong();
                    return new Value(
                            Map.of("a", Map.of("n", number), "s", "s" + text.java()),
                            "concat('{\"a\": {\"n\": " + number + "}, \"s\": ', toJSONString('s' || " + text.sql()
                                    + "), '}')");
                }));
    }

    private List<Type> ofRecentServers() {
        return List.of(
                new Type("Time", () -> {
                    int seconds = random.nextInt(-3_599_999, 3_600_000);
                    return new Value(Duration.ofSeconds(seconds), "toInt32(" + seconds + ")");
                }),
                new Type("Time64(6)", () -> {
                    long micros = random.nextLong(-3_599_999_999_999L, 3_600_000_000_000L);
                    return new Value(
                            Duration.ofNanos(micros * 1000), "toDecimal64('" + BigDecimal.valueOf(micros, 6) + "', 6)");
                }),
                new Type("QBit(Float32, 3)", () -> list(List.of(float32(), float32(), float32()), "[", "]")),
                new Type("Geometry", () -> {
                    String points = random.nextInt(90) + " " + random.nextInt(90) + ".25, -1.5 2";
                    String shape = pick(List.of("LineString", "Polygon", "MultiLineString"));
                    String text = shape.toUpperCase(Locale.ROOT)
                            + (shape.equals("LineString") ? "(" + points + ")" : "((" + points + "))");
                    String sql = "[(" + points.replace(", ", "),(").replace(' ', ',') + ")]";
                    return new Value(
                            text,
                            "CAST(" + (shape.equals("LineString") ? sql : "[" + sql + "]") + ", '" + shape + "')");
                }));
    }

    private Type nested(List<Type> scalars, int depth) {
        return switch (depth == 0 ? 0 : random.nextInt(1, 4)) {
            case 0 -> random.nextBoolean() ? pick(scalars) : nullable(pick(scalars));
            case 1 -> array(nested(scalars, random.nextInt(depth)));
            case 2 -> map(nested(scalars, random.nextInt(depth)));
            default -> tuple(List.of(nested(scalars, random.nextInt(depth)), nested(scalars, random.nextInt(depth))));
        };
    }

    /** Numbers of every length are equally likely, and each comes in the smallest class that holds it. */
    private Type integer(String prefix, int bits, BigInteger belowZero) {
        return new Type(prefix + bits, () -> {
            BigInteger drawn = new BigInteger(random.nextInt(1, bits + 1), random);
            BigInteger number =
                    drawn.compareTo(belowZero) >= 0 || random.nextBoolean() ? drawn.subtract(belowZero) : drawn;
            Object java = number.bitLength() < 8
                    ? (Object) number.byteValue()
                    : number.bitLength() < 32
                            ? (Object) number.intValue()
                            : number.bitLength() < 64 ? (Object) number.longValue() : number;
            return new Value(java, "'" + number + "'");
        });
    }

    private Type int64() {
        return new Type("Int64", () -> printed(random.nextLong()));
    }

    private Type decimal(int precision, int scale) {
        return new Type("Decimal(" + precision + ", " + scale + ")", () -> {
            BigInteger digits =
                    new BigInteger(random.nextInt(4 * precision), random).mod(BigInteger.TEN.pow(precision));
            BigDecimal number = new BigDecimal(random.nextBoolean() ? digits : digits.negate(), scale);
            number = random.nextBoolean() ? number : number.setScale(random.nextInt(scale + 1), RoundingMode.DOWN);
            return new Value(number, "'" + number.toPlainString() + "'");
        });
    }

    private Type float64() {
        return new Type("Float64", () -> {
            long bits = random.nextLong();
            return new Value(Double.longBitsToDouble(bits), "reinterpretAsFloat64(toInt64('" + bits + "'))");
        });
    }

    private Type float32() {
        return new Type("Float32", () -> floatOf(random.nextInt(0x7f80_0000) | random.nextInt(2) << 31));
    }

    private static Value floatOf(int bits) {
        return new Value(Float.intBitsToFloat(bits), "reinterpretAsFloat32(toInt32(" + bits + "))");
    }

    private Type string() {
        return new Type("String", () -> {
            int limit = pick(List.of(0x80, 0x100, 0xd800, Character.MAX_CODE_POINT));
            int[] points = random.ints(random.nextInt(pick(List.of(4, 150))), 0, limit)
                    .filter(point -> point < 0xd800 || point > 0xdfff)
                    .toArray();
            String text = new String(points, 0, points.length);
            return new Value(text, "unhex('" + HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8)) + "')");
        });
    }

    private Value bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return new Value(bytes, "unhex('" + HexFormat.of().formatHex(bytes) + "')");
    }

    private Type uuid() {
        return new Type("UUID", () -> printed(new UUID(random.nextLong(), random.nextLong())));
    }

    private Type date32() {
        return new Type("Date32", () -> printed(LocalDate.of(1900, 1, 1).plusDays(random.nextInt(146_097))));
    }

    private Type dateTime64(int digits) {
        return new Type("DateTime64(" + digits + ", 'UTC')", () -> {
            int tick = (int) Math.pow(10, 9 - digits);
            Instant time = Instant.ofEpochSecond(
                    random.nextLong(-2_208_988_800L, 9_223_372_036L),
                    (long) random.nextInt(1_000_000_000 / tick) * tick);
            return new Value(time, Sql.literal(time.toString().replace('T', ' ').replace("Z", "")));
        });
    }

    private static Value printed(Object value) {
        return new Value(value, Sql.literal(value.toString()));
    }

    private Type nullable(Type type) {
        return new Type(
                "Nullable(" + type.name() + ")", () -> random.nextInt(3) == 0 ? new Value(null, "NULL") : type.next());
    }

    private Type array(Type element) {
        return new Type(
                "Array(" + element.name() + ")",
                () -> list(
                        Stream.generate(() -> element).limit(random.nextInt(3)).toList(), "[", "]"));
    }

    private Type tuple(List<Type> fields) {
        return new Type(
                fields.stream().map(Type::name).collect(joining(", ", "Tuple(", ")")), () -> list(fields, "(", ")"));
    }

    private static Value list(List<Type> types, String open, String close) {
        List<Value> values = types.stream().map(Type::next).toList();
        return new Value(
                values.stream().map(Value::java).toList(),
                values.stream().map(Value::sql).collect(joining(", ", open, close)));
    }

    private Type map(Type item) {
        return new Type("Map(String, " + item.name() + ")", () -> {
            Map<String, Object> map = new LinkedHashMap<>();
            List<String> pairs = new ArrayList<>();
            for (int key = random.nextInt(3); key > 0; key--) {
                Value value = item.next();
                map.put("k" + key, value.java());
                pairs.add("'k" + key + "', " + value.sql());
            }
            return new Value(map, "map(" + String.join(", ", pairs) + ")");
        });
    }

    private <V> V pick(List<V> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
