package dev.dayclose.internal.encode;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.common.net.InetAddresses;
import dev.dayclose.internal.types.Bytes;
import dev.dayclose.internal.types.ColumnTypes;
import dev.dayclose.internal.types.Misfit;
import dev.dayclose.testkit.TestDatabase;
import dev.dayclose.testkit.TestServer;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Every value arrives as it was given, or is refused. The server's own text of the stored value is the judge. */
class TypesTest {
    private static final Loader LOADER = new Loader(TestServer.single());
    private static final TestDatabase DATABASE = LOADER.database;
    private static final String ID = "61f0c404-5cb3-11e7-907b-a6006ad3dba0";

    private record Case(String type, Object value, String stored) {}

    private record Pair(Object a, Object b) {}

    @AfterAll
    static void close() {
        LOADER.close();
    }

    @Test
    void integersAndDecimalsArriveUnchangedAtTheirLimitsAndBetween() throws IOException {
        Random random = new Random(13);
        List<Case> cases = new ArrayList<>();
        for (int bits = 8; bits <= 256; bits *= 2) {
            BigInteger half = BigInteger.ONE.shiftLeft(bits - 1);
            BigInteger top = half.shiftLeft(1).subtract(BigInteger.ONE);
            for (BigInteger unsigned : List.of(BigInteger.ZERO, top, half, new BigInteger(bits, random))) {
                cases.add(new Case("UInt" + bits, unsigned, unsigned.toString()));
                cases.add(new Case(
                        "Int" + bits,
                        unsigned.subtract(half),
                        unsigned.subtract(half).toString()));
            }
            assertRefused("UInt" + bits, -1, "outside the range");
            assertRefused("UInt" + bits, half.shiftLeft(1), "outside the range");
            assertRefused("Int" + bits, half, "outside the range");
            assertRefused("Int" + bits, half.not(), "outside the range");
        }
        for (int precision : new int[] {1, 9, 10, 18, 19, 38, 39, 76}) {
            int scale = random.nextInt(precision + 1);
            String type = "Decimal(" + precision + ", " + scale + ")";
            BigDecimal most = new BigDecimal(BigInteger.TEN.pow(precision).subtract(BigInteger.ONE), scale);
            cases.add(new Case(type, most, most.toPlainString()));
            cases.add(new Case(type, most.negate(), most.negate().toPlainString()));
            assertRefused(type, most.add(most.ulp()), "digits before the point");
            assertRefused(type, most.ulp().movePointLeft(1), "round it first");
        }
        assertStored("numbers", cases);
    }

    @Test
    void theOtherTypesArriveUnchanged() throws IOException {
        Instant instant = Instant.parse("2024-03-01T12:00:00Z");
        assertStored(
                "others",
                List.of(
                        new Case("UInt8", true, "1"),
                        new Case("UInt32", 4_000_000_000L, "4000000000"),
                        new Case("Int64", (byte) -3, "-3"),
                        new Case("Int128", -3, "-3"),
                        new Case("Int64", 0x1p60, "1152921504606846976"),
                        new Case("UInt32", 0x1p31f, "2147483648"),
                        new Case("Float32", 0.1, "0.1"),
                        new Case("Float32", Double.NaN, "nan"),
                        new Case("Float64", -1e300, "-1e300"),
                        new Case("Float64", 3, "3"),
                        new Case("Decimal(12, 2)", new BigDecimal("1.5000"), "1.5"),
                        new Case("Decimal(12, 2)", 0.1, "0.1"),
                        new Case("Decimal(38, 18)", new BigDecimal("18446744073.71"), "18446744073.71"),
                        new Case("Bool", true, "true"),
                        new Case("String", "żółw 🐢", "żółw 🐢"),
                        new Case("String", new byte[] {65, 66}, "AB"),
                        new Case("Array(FixedString(3))", List.of("é"), "['é\\0']"),
                        new Case("UUID", UUID.fromString(ID), ID),
                        new Case("UUID", ID, ID),
                        new Case("Enum8('it\\'s, (a) = b' = -128, 'c' = 1)", "it's, (a) = b", "it's, (a) = b"),
                        new Case("Enum16('MONDAY' = 1000, 'x' = 0)", DayOfWeek.MONDAY, "MONDAY"),
                        new Case("Enum8('a' = 1, 'b' = 2)", 2, "b"),
                        new Case("IPv4", "192.0.2.1", "192.0.2.1"),
                        new Case("IPv6", InetAddresses.forString("2001:db8::1"), "2001:db8::1"),
                        new Case("IPv6", "192.0.2.1", "::ffff:192.0.2.1"),
                        new Case("Date", LocalDate.parse("2149-06-06"), "2149-06-06"),
                        new Case("Date32", LocalDate.parse("1900-01-01"), "1900-01-01"),
                        new Case("DateTime", LocalDateTime.parse("2024-03-01T12:00"), "2024-03-01 12:00:00"),
                        new Case("DateTime('Asia/Tokyo')", instant, "2024-03-01 21:00:00"),
                        new Case(
                                "DateTime('UTC')",
                                OffsetDateTime.parse("2100-01-01T01:00+01:00"),
                                "2100-01-01 00:00:00"),
                        new Case("DateTime64(3, 'UTC')", Instant.ofEpochMilli(-1), "1969-12-31 23:59:59.999"),
                        new Case(
                                "DateTime64(9, 'America/New_York')",
                                LocalDateTime.parse("2024-07-01T00:00:00.123456789"),
                                "2024-07-01 00:00:00.123456789"),
                        new Case(
                                "DateTime64(0, 'UTC')", instant.atZone(ZoneId.of("Asia/Tokyo")), "2024-03-01 12:00:00"),
                        new Case("Nullable(Int32)", null, "null"),
                        new Case("LowCardinality(Nullable(String))", "a", "a"),
                        new Case("SimpleAggregateFunction(sum, UInt64)", 7, "7"),
                        new Case("Array(Int32)", new int[] {1, 2}, "[1,2]"),
                        new Case("Array(Nullable(String))", Arrays.asList("a", null), "['a',NULL]"),
                        new Case(
                                "Array(Array(Nullable(Int8)))",
                                List.of(Arrays.asList(null, 1), List.of()),
                                "[[NULL,1],[]]"),
                        new Case("Map(String, Nullable(Int8))", Collections.singletonMap("a", null), "{'a':NULL}"),
                        new Case(
                                "Array(Map(LowCardinality(String), Array(UInt8)))",
                                List.of(Map.of("a", Set.of(1))),
                                "[{'a':[1]}]"),
                        new Case(
                                "Tuple(`a b` Nullable(Int8), Date Tuple(String, Nullable(Date)))",
                                new Object[] {null, List.of("x", LocalDate.EPOCH)},
                                "(NULL,('x','1970-01-01'))")));
    }

    @Test
    void documentsShapesAndValuesOfManyTypesArriveUnchanged() throws IOException {
        String document = "{\"a\":{\"at\":\"2024-03-01T12:00:00+02:00\"},\"b\":[true,1],\"c\":0.1,\"d\":\"7\"}";
        assertStored(
                "documents",
                List.of(
                        new Case("JSON", document.replace("0.1", "0.10000000000000001"), document),
                        new Case("JSON", Map.of("day", List.of(LocalDate.EPOCH)), "{\"day\":[\"1970-01-01\"]}"),
                        new Case(
                                "JSON(a DateTime('UTC'), b Decimal(20, 19))",
                                "{\"a\": \"2024-03-01T12:00:00+02:00\", \"b\": \"0.1234567890123456789\"}",
                                "{\"a\":\"2024-03-01 10:00:00\",\"b\":0.1234567890123456789}"),
                        new Case("Tuple(b Int8, a Int8)", new Pair(1, 2), "(2,1)"),
                        new Case("Tuple(B Int8, A Int8)", new Pair(1, 2), "(2,1)"),
                        new Case("Tuple(a Int8, other Int8)", new Pair(1, 2), "(1,2)"),
                        new Case("Array(Nested(b Int8, a Int8))", List.of(List.of(new Pair(1, 2))), "[[(2,1)]]"),
                        new Case("IntervalDay", 3, "3"),
                        new Case("Point", "point(+.10000000000000001 -2.)", "(0.1,-2)"),
                        new Case("Ring", "LINEARRING EMPTY", "[]"),
                        new Case(
                                "MultiPolygon",
                                "MULTIPOLYGON (((1 2, 3 4)), ((5 6)))",
                                "[[[(1,2),(3,4)]],[[(5,6)]]]")));
    }

    @Test
    void aVariantAndADynamicStoreAValueAsTheTypeOfItsClass() throws IOException {
        DATABASE.execute("CREATE TABLE {db}.kinds (n Int8, d Dynamic, v Variant(Array(Float64), Array(Int64), Bool,"
                + " Float64, Int64, Int8, LowCardinality(String), Map(String, Int8), UUID)) ENGINE = MergeTree ORDER BY n"
                + " SETTINGS allow_suspicious_variant_types = 1");
        List<Object> values =
                Arrays.asList(1L, (byte) 1, 300, 1.0, true, ID, UUID.fromString(ID), List.of(1L), Map.of("a", 1), null);
        LOADER.insert(
                "kinds",
                Loader.columns("n", "d", "v"),
                IntStream.range(0, values.size())
                        .mapToObj(n -> new Object[] {n, values.get(n), values.get(n)})
                        .toList());
        insert("kinds", List.of("n", "d"), new Object[] {99, new Pair(1, Arrays.asList("a", null, Instant.EPOCH))});

        assertThat(DATABASE.query("SELECT dynamicType(d) || ' ' || toString(variantType(v)) FROM {db}.kinds ORDER BY n")
                        .lines())
                .containsExactly(
                        "Int64 Int64",
                        "Int8 Int8",
                        "Int32 Int64",
                        "Float64 Float64",
                        "Bool Bool",
                        "String LowCardinality(String)",
                        "UUID UUID",
                        "Array(Int64) Array(Int64)",
                        "Map(String, Int32) Map(String, Int8)",
                        "None None",
                        "Tuple(a Int32, b Array(Dynamic)) None");
    }

    static Stream<Arguments> misfits() {
        return Stream.of(
                arguments("Int32", 1L << 32, "outside the range"),
                arguments("Int32", 1.5, "not a whole number"),
                arguments("Int32", "1", "is a java.lang.String"),
                arguments("Int64", new BigDecimal("1E+999999999"), "too large"),
                arguments("Int64", new BigDecimal("1E-999999999"), "not a whole number"),
                arguments("Int32", null, "not Nullable"),
                arguments("Float32", 0.123456789012, "would become 0.12345679"),
                arguments("Float32", 1e300, "would become Infinity"),
                arguments("Float64", Long.MAX_VALUE - 1, "would become"),
                arguments("Decimal(9, 2)", Double.NaN, "not a finite number"),
                arguments("Bool", 2, "takes a Boolean"),
                arguments("String", 1, "takes a String"),
                arguments("String", "a\ud83d", "a\\ud83d holds half of a surrogate pair"),
                arguments("FixedString(3)", "éé", "has 4 bytes"),
                arguments("UUID", "1-1-1-1-1", "not a UUID"),
                arguments("Enum8('a' = 1)", "b", "not one of"),
                arguments("Enum8('a' = 1)", 1 + (1L << 32), "not one of"),
                arguments("IPv4", "::1", "not an IPv4 address"),
                arguments("IPv6", "localhost", "not an IP address"),
                arguments("Date", LocalDate.parse("1969-12-31"), "outside the range"),
                arguments("Date32", LocalDate.parse("2300-01-01"), "outside the range"),
                arguments("DateTime", Instant.ofEpochMilli(1), "fraction of a second"),
                arguments("DateTime", Instant.ofEpochSecond(1L << 32), "outside the range"),
                arguments("DateTime('Europe/Berlin')", LocalDateTime.parse("2024-03-31T02:30"), "does not exist"),
                arguments("DateTime64(3)", Instant.EPOCH.plusNanos(1000), "more than 3 digits"),
                arguments("DateTime64(9)", Instant.parse("2263-01-01T00:00:00Z"), "outside the range"),
                arguments("Array(Int8)", null, "not Nullable"),
                arguments("Array(Int8)", List.of(1, 300), "300 is outside"),
                arguments("Map(String, Int8)", List.of(), "takes a Map"),
                arguments("Tuple(Int8, Int8)", List.of(1), "has 1 fields"),
                arguments("Tuple(b Int8, c Int8)", new Pair(1, 2), "by position b would not go into its namesake"),
                arguments("BFloat16", 0.1f, "would become 0.099609375"),
                arguments("Time", LocalTime.ofNanoOfDay(1), "fraction of a second"),
                arguments("Time64(3)", Duration.ofHours(-1000), "outside the range"),
                arguments("QBit(Float32, 2)", new float[3], "has 3 elements"),
                arguments("Point", "POINT (1 2 3)", "two coordinates"),
                arguments("Polygon", "LINESTRING (1 2, 3 4)", "is not a Polygon"),
                arguments("Geometry", List.of(List.of(1, 2)), "is not well-known text"),
                arguments("Variant(Int8, UUID)", 300, "fits none"),
                arguments("Dynamic", ZoneOffset.UTC, "has no type in ClickHouse"),
                arguments("JSON", "{\"a\": 1} x", "is not valid JSON"),
                arguments("JSON", "", "is not valid JSON"),
                arguments("JSON", "[1]", "is not a JSON object"),
                arguments("JSON", "null", "is not a JSON object"),
                arguments("JSON", new byte[] {-1}, "is not valid UTF-8"),
                arguments("JSON", "{\"a\": 1, \"a\": 2}", "Duplicate field"),
                arguments("JSON", "{\"a.b\": 1, \"a\": {\"b\": 2}}", "at the path a.b, there are two values"),
                arguments("JSON", "{\"a\": [{\"b\": \"\\ud83d\"}]}", "half of a surrogate pair"),
                arguments("JSON", "{\"a\": 18446744073709551616}", "does not fit 64 bits"),
                arguments("JSON", "{\"a\": 0.12345678901234567890123}", "would become 0.12345678901234568"),
                arguments("JSON", "{\"a\": 1e400}", "would become Infinity"),
                arguments("JSON", "{\"a\": [9007199254740993, 0.5]}", "9007199254740993 would become"),
                arguments("JSON", Map.of("a", Double.NaN), "not a number that JSON can hold"),
                arguments("JSON(a.b UInt8)", "{\"a\": {\"b\": 1.5}}", "at the path a.b, 1.5 is not a whole number"),
                arguments(
                        "JSON(a Decimal(20, 19))",
                        "{\"a\": 0.1234567890123456789}",
                        "would become 0.12345678901234568"),
                arguments("JSON(a Array(UInt128))", "{\"a\": [18446744073709551616]}", "write it as a string"),
                arguments("JSON(a UInt8)", "{\"a\": null}", "not Nullable"),
                arguments("JSON(a Array(Date))", "{\"a\": [\"2200-01-01\"]}", "outside the range"),
                arguments("JSON(a DateTime)", "{\"a\": \"2024-03-01 10:00:00.5\"}", "fraction of a second"));
    }

    @ParameterizedTest(name = "{0} {2}")
    @MethodSource("misfits")
    void aValueThatDoesNotFitIsRefused(String type, Object value, String reason) {
        assertRefused(type, value, reason);
    }

    private static void assertRefused(String type, Object value, String reason) {
        assertThatThrownBy(() -> new ColumnTypes(ZoneOffset.UTC).parse(type).write(value, new Bytes()))
                .isInstanceOf(Misfit.class)
                .hasMessageContaining(reason);
    }

    @Test
    void columnsThatAreLeftOutGetTheirDefaultsAndOddNamesStayNames() throws IOException {
        DATABASE.execute(
                "CREATE TABLE {db}.`odd'; --` (`a\\`) ?{x:b}` Int8, given Int8 EPHEMERAL, b String DEFAULT 'default',"
                        + " c Int8 MATERIALIZED given + 1, j AggregateFunction(sum, Int8)) ENGINE = MergeTree ORDER BY ()");
        insert("odd'; --", List.of("given", "a`) ?{x:b}"), new Object[] {4, 1});
        assertThat(DATABASE.query("SELECT * EXCEPT j, c FROM {db}.`odd'; --`")).isEqualTo("1\tdefault\t5");

        assertThatThrownBy(() -> insert("odd'; --", List.of("c", "j"), new Object[2]))
                .hasMessageContaining("Column c is MATERIALIZED")
                .hasMessageContaining("Java has no value for AggregateFunction");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> insert("odd'; --", List.of("b"), new Object[] {"x", "y"}))
                .withMessageContaining("gave 2 values, but setColumns names 1");
    }

    private static void assertStored(String table, List<Case> cases) throws IOException {
        List<String> names =
                IntStream.range(0, cases.size()).mapToObj(i -> "c" + i).toList();
        DATABASE.query(IntStream.range(0, cases.size())
                .mapToObj(i -> names.get(i) + " " + cases.get(i).type())
                .collect(Collectors.joining(
                        ", ",
                        "CREATE TABLE {db}." + table + " (",
                        ") ENGINE = MergeTree ORDER BY () SETTINGS allow_suspicious_variant_types = 1")));
        insert(table, names, cases.stream().map(Case::value).toArray());
        List<String> stored = DATABASE.query(names.stream()
                        .map(name -> "ifNull(toString(" + name + "), 'null')")
                        .collect(Collectors.joining(
                                ", ", "SELECT arrayJoin([", "]) FROM {db}." + table + " FORMAT TSVRaw")))
                .lines()
                .toList();
        SoftAssertions.assertSoftly(softly -> IntStream.range(0, cases.size())
                .forEach(i -> softly.assertThat(stored.get(i))
                        .as(cases.get(i).type())
                        .isEqualTo(cases.get(i).stored())));
    }

    private static void insert(String table, List<String> columns, Object[] row) throws IOException {
        LOADER.insert(table, Loader.columns(columns.toArray(String[]::new)), List.<Object[]>of(row));
    }
}
