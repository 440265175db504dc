package dev.dayclose.demo.guardbench;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** What the guard adds to each record. Escape analysis is off, so that it cannot hide an allocation. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(value = 1, jvmArgsAppend = "-XX:-DoEscapeAnalysis")
public class PerRecord {
    private static final int TIMES = 1 << 12;

    /** The records' times are scattered over this many days. */
    @Param({"1", "1000"})
    public int days;

    private final long[] record = new long[1];
    private LoneWriter lone;
    private long[] times;
    private int next;

    @Setup
    public void start() throws IOException {
        long first = Instant.parse("2021-01-01T00:00:00Z").toEpochMilli();
        times = new Random(1)
                .longs(TIMES, first, first + Duration.ofDays(days).toMillis())
                .toArray();
        lone = new LoneWriter();
    }

    @Benchmark
    public void write() throws IOException, InterruptedException {
        record[0] = times[next++ & (TIMES - 1)];
        lone.writer.write(record, null);
    }

    @TearDown
    public void stop() throws Exception {
        lone.close();
    }
}
