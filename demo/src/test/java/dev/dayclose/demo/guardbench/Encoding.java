package dev.dayclose.demo.guardbench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.internal.encode.MappedFormat;
import dev.dayclose.internal.encode.RecordFormat;
import dev.dayclose.internal.encode.RowEncoder;
import dev.dayclose.internal.encode.RowFormat;
import dev.dayclose.internal.encode.Target;
import dev.dayclose.internal.types.Bytes;
import dev.dayclose.internal.types.Struct;
import java.lang.reflect.Field;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * The encoder against a hand-written loop that checks nothing and writes the same RowBinary. Both start from a record and
 * end in a batch's buffer. {@link #main} gives the sides short turns in one JVM, and prints ratios. Argument: rounds.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(Encoding.ROWS)
@Warmup(iterations = 1, time = 20, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 30, time = 2, timeUnit = TimeUnit.MILLISECONDS)
@Fork(0)
public class Encoding {
    static final int ROWS = 1000;

    @Param({"narrow", "wide"})
    public String width;

    private final ByteBuffer byHand = ByteBuffer.allocate(ROWS * 1000).order(ByteOrder.LITTLE_ENDIAN);
    private final Bytes batch = new Bytes();

    // These outlive a turn, so that the code that was compiled for them does too.
    private static Sample[] samples = {null};
    private static RowEncoder<Sample, ?> ofRecords;
    private static RowEncoder<Sample, ?> ofArrays;

    private interface Sample {
        Object[] values();

        void write(ByteBuffer out);
    }

    /** The columns of the reference schema. */
    private record Narrow(
            String id, long settleMs, byte rev, long tenantId, long userId, BigDecimal amount, Instant createTime)
            implements Sample {
        static final String TYPES = "String;UInt64;Int8;UInt32;UInt64;Decimal(18, 2);DateTime";

        static Narrow random(Random random) {
            return new Narrow(
                    "e" + random.nextInt(100_000_000),
                    time(random).toEpochMilli(),
                    (byte) 1,
                    random.nextInt(50),
                    random.nextInt(100_000),
                    money(random),
                    Instant.ofEpochSecond(time(random).getEpochSecond()));
        }

        @Override
        public Object[] values() {
            return new Object[] {id, settleMs, rev, tenantId, userId, amount, createTime};
        }

        @Override
        public void write(ByteBuffer out) {
            text(id, out).putLong(settleMs).put(rev).putInt((int) tenantId).putLong(userId);
            out.putLong(amount.unscaledValue().longValue()).putInt((int) createTime.getEpochSecond());
        }
    }

    private record Wide(
            long id,
            UUID session,
            Instant at,
            LocalDate day,
            int tenant,
            long user,
            String country,
            String city,
            String url,
            String agent,
            String referrer,
            Integer campaign,
            short width,
            short height,
            boolean mobile,
            boolean bot,
            double lat,
            double lon,
            float score,
            BigDecimal price,
            BigDecimal tax,
            int quantity,
            String currency,
            Instant loaded,
            long bytes,
            int status,
            List<String> tags,
            List<Integer> experiments,
            Map<String, String> labels,
            long version)
            implements Sample {
        static final String TYPES = "UInt64;UUID;DateTime64(3);Date;UInt32;UInt64;LowCardinality(String);String;"
                + "String;String;Nullable(String);Nullable(Int32);UInt16;UInt16;Bool;"
                + "Bool;Float64;Float64;Float32;Decimal(18, 2);Decimal(18, 2);Int32;"
                + "LowCardinality(String);DateTime64(3);UInt64;UInt16;Array(String);Array(Int32);"
                + "Map(String, String);UInt64";

        static Wide random(Random random) {
            int n = random.nextInt(1_000_000);
            return new Wide(
                    n,
                    new UUID(random.nextLong(), n),
                    time(random),
                    LocalDate.ofEpochDay(19_000 + n % 400),
                    n % 50,
                    n * 7L,
                    "DE",
                    n % 10 == 0 ? "Köln" : "Berlin",
                    "https://shop.example/products/" + n,
                    "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/" + n % 130,
                    n % 2 == 0 ? null : "https://search.example/",
                    n % 3 == 0 ? null : n,
                    (short) 1920,
                    (short) 1080,
                    n % 2 == 0,
                    false,
                    random.nextDouble(),
                    random.nextDouble(),
                    random.nextFloat(),
                    money(random),
                    money(random),
                    n % 9,
                    "EUR",
                    time(random),
                    n * 3L,
                    200,
                    List.of("new", "tag" + n % 20),
                    List.of(n % 7, n % 11, n % 1000),
                    Map.of("plan", "basic", "team", "t" + n % 5),
                    n);
        }

        @Override
        public Object[] values() {
            return new Object[] {
                id, session, at, day, tenant, user, country, city, url, agent, referrer, campaign, width, height,
                mobile, bot, lat, lon, score, price, tax, quantity, currency, loaded, bytes, status, tags, experiments,
                labels, version
            };
        }

        @Override
        public void write(ByteBuffer out) {
            out.putLong(id).putLong(session.getMostSignificantBits()).putLong(session.getLeastSignificantBits());
            out.putLong(at.toEpochMilli())
                    .putShort((short) day.toEpochDay())
                    .putInt(tenant)
                    .putLong(user);
            text(country, out);
            text(city, out);
            text(url, out);
            text(agent, out).put(flag(referrer == null));
            if (referrer != null) {
                text(referrer, out);
            }
            out.put(flag(campaign == null));
            if (campaign != null) {
                out.putInt(campaign);
            }
            out.putShort(width).putShort(height).put(flag(mobile)).put(flag(bot));
            out.putDouble(lat).putDouble(lon).putFloat(score);
            out.putLong(price.unscaledValue().longValue())
                    .putLong(tax.unscaledValue().longValue())
                    .putInt(quantity);
            text(currency, out).putLong(loaded.toEpochMilli()).putLong(bytes).putShort((short) status);
            out.put((byte) tags.size());
            for (int i = 0; i < tags.size(); i++) {
                text(tags.get(i), out);
            }
            out.put((byte) experiments.size());
            for (int i = 0; i < experiments.size(); i++) {
                out.putInt(experiments.get(i));
            }
            out.put((byte) labels.size());
            for (Map.Entry<String, String> label : labels.entrySet()) {
                text(label.getValue(), text(label.getKey(), out));
            }
            out.putLong(version);
        }
    }

    /** Every text here is shorter than 128 bytes. */
    private static ByteBuffer text(String text, ByteBuffer out) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        return out.put((byte) bytes.length).put(bytes);
    }

    private static byte flag(boolean value) {
        return (byte) (value ? 1 : 0);
    }

    private static Instant time(Random random) {
        return Instant.ofEpochMilli(1_700_000_000_000L + random.nextInt(1_000_000_000));
    }

    private static BigDecimal money(Random random) {
        return BigDecimal.valueOf(random.nextInt(100_000), 2);
    }

    @Setup
    public void prepare() {
        Random random = new Random(1);
        boolean narrow = width.equals("narrow");
        if (narrow ? samples[0] instanceof Narrow : samples[0] instanceof Wide) {
            return;
        }
        samples = Stream.generate(() -> narrow ? Narrow.random(random) : Wide.random(random))
                .limit(ROWS)
                .toArray(Sample[]::new);
        Class<?> type = samples[0].getClass();
        List<String> names = Struct.fieldsOf(type).stream().map(Field::getName).toList();
        String[] types = (narrow ? Narrow.TYPES : Wide.TYPES).split(";", -1);
        List<Column> columns = names.stream()
                .map(name -> new Column(name, types[names.indexOf(name)], "", ""))
                .toList();
        Table table = new Table(new TableName("shop", "events"), "MergeTree", "", "", "", "", "", "", columns);
        ofRecords = checked(table, new RecordFormat<>(type));
        ofArrays = checked(table, new MappedFormat<>(names, Sample::values));
    }

    /** A table without defaults needs no server. */
    private RowEncoder<Sample, ?> checked(Table table, RowFormat<Sample, ?> format) {
        RowEncoder<Sample, ?> encoder =
                new RowEncoder<>(null, new Target(table, table, List.of(), "", ZoneOffset.UTC), format);
        int size = encodeAll(encoder);
        assertThat(Arrays.copyOf(batch.array(), size)).isEqualTo(Arrays.copyOf(byHand.array(), byHand()));
        return encoder;
    }

    @Benchmark
    public int byHand() {
        byHand.clear();
        for (Sample sample : samples) {
            sample.write(byHand);
        }
        return byHand.position();
    }

    @Benchmark
    public int recordType() {
        return encodeAll(ofRecords);
    }

    @Benchmark
    public int rowMapper() {
        return encodeAll(ofArrays);
    }

    private int encodeAll(RowEncoder<Sample, ?> encoder) {
        batch.truncate(0);
        for (Sample sample : samples) {
            Bytes row = encoder.encode(sample).bytes();
            batch.put(row.array(), 0, row.size());
        }
        return batch.size();
    }

    public static void main(String[] arguments) throws RunnerException {
        int rounds = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 20;
        List<String> sides = List.of("byHand", "recordType", "rowMapper");
        for (String width : List.of("narrow", "wide")) {
            warmUp(width);
            double[][] nanos = new double[sides.size()][rounds];
            for (int round = 0; round < rounds; round++) {
                for (int turn = 0; turn < sides.size(); turn++) {
                    int side = (round + turn) % sides.size();
                    nanos[side][round] = nanosForARow(sides.get(side), width);
                }
            }
            for (int side = 0; side < sides.size(); side++) {
                double[] own = nanos[side];
                System.out.printf(
                        "%s, %s: %.1f ns a row%n",
                        width, sides.get(side), Arrays.stream(own).average().orElseThrow());
                double[] logRatios = new double[rounds];
                Arrays.setAll(logRatios, round -> Math.log(own[round] / nanos[0][round]));
                if (side > 0) {
                    Throughput.printRatio("  this / by hand", logRatios);
                }
            }
        }
    }

    /** It counts rows and not seconds, of which a busy machine gives the compiler too few. */
    private static void warmUp(String width) {
        Encoding sides = new Encoding();
        sides.width = width;
        sides.prepare();
        for (int pass = width.equals("narrow") ? 15_000 : 3000; pass > 0; pass--) {
            sides.byHand();
            sides.recordType();
            sides.rowMapper();
        }
    }

    /** Other work on the machine only ever adds time, so the fastest iteration counts. */
    private static double nanosForARow(String side, String width) throws RunnerException {
        RunResult result = new Runner(new OptionsBuilder()
                        .include(Encoding.class.getName() + "." + side)
                        .param("width", width)
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .runSingle();
        return result.getPrimaryResult().getStatistics().getMin();
    }
}
