package dev.dayclose.demo.guardbench;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;

/** The live heap as ever more rows, scattered over 1,000 days, pass the guard without a checkpoint. */
public final class Memory {
    private Memory() {}

    public static void main(String[] arguments) throws Exception {
        long first = Instant.parse("2021-01-01T00:00:00Z").toEpochMilli();
        long span = Duration.ofDays(1000).toMillis();
        long[] record = new long[1];
        try (LoneWriter lone = new LoneWriter()) {
            long rows = 0;
            for (long mark : new long[] {1_000, 1_000_000, 100_000_000}) {
                for (; rows < mark; rows++) {
                    record[0] = first + ThreadLocalRandom.current().nextLong(span);
                    lone.writer.write(record, null);
                }
                System.gc();
                System.gc();
                long used =
                        ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
                System.out.println(rows + " rows: " + used / 1024 + " KiB");
            }
        }
    }
}
