package dev.dayclose.demo.guardbench;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.util.IOUtils;

/**
 * Gives two sinks turns of one batch within one task, in the order A B B A, and times their writes and checkpoint
 * flushes. Turns this short cancel a noisy machine's drift. Work on other threads falls on both sides alike.
 */
record TakingTurns(Sink<Long> first, Sink<Long> second) implements Sink<Long> {
    /** The logarithm of the first sink's time over the second's, for each ten turns of either. */
    static final List<Double> LOG_RATIOS = new CopyOnWriteArrayList<>();

    private static final int BATCH = 5000;
    private static final int TURNS_PER_PAIR = 20;

    @Override
    public SinkWriter<Long> createWriter(WriterInitContext context) throws IOException {
        List<SinkWriter<Long>> writers = List.of(first.createWriter(context), second.createWriter(context));
        return new SinkWriter<>() {
            private final long[] nanos = new long[2];
            private long since = System.nanoTime();
            private int side;
            private int rows;
            private int turns;

            @Override
            public void write(Long row, Context details) throws IOException, InterruptedException {
                writers.get(side).write(row, details);
                if (++rows == BATCH) {
                    rows = 0;
                    charge(side);
                    side = (++turns + 1) / 2 % 2;
                    if (turns % TURNS_PER_PAIR == 0) {
                        LOG_RATIOS.add(Math.log((double) nanos[0] / nanos[1]));
                        Arrays.fill(nanos, 0);
                    }
                }
            }

            @Override
            public void flush(boolean endOfInput) throws IOException, InterruptedException {
                charge(side);
                for (int each = 0; each < 2; each++) {
                    writers.get(each).flush(endOfInput);
                    charge(each);
                }
            }

            private void charge(int which) {
                long now = System.nanoTime();
                nanos[which] += now - since;
                since = now;
            }

            @Override
            public void close() throws Exception {
                IOUtils.closeAll(writers);
            }
        };
    }
}
