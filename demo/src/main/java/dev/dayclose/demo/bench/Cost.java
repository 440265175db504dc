package dev.dayclose.demo.bench;

import dev.dayclose.testkit.TestServer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/**
 * What some work cost, by the server's query log and, for mutations, its part log. Background merges are left out.
 *
 * @param wall seconds at the client
 * @param server the durations of the statements and the mutations, added up
 * @param detailRows rows read by statements that name the detail table; EXPLAIN and DESCRIBE count their own lines, and are left out
 * @param peakBytes the most memory that one statement or mutation took
 * @param writtenBytes what they wrote to files
 */
record Cost(
        double wall,
        double server,
        double cpu,
        double rows,
        double detailRows,
        double statements,
        double peakBytes,
        double writtenBytes) {

    static Cost of(TestServer server, Runnable work) {
        String since = server.query("SELECT toUnixTimestamp64Micro(now64(6))");
        long start = System.nanoTime();
        work.run();
        double wall = (System.nanoTime() - start) / 1e9;
        String until = server.query("SELECT toUnixTimestamp64Micro(now64(6))");
        server.query("SYSTEM FLUSH LOGS");
        double[] sums = Arrays.stream(server.query("""
                        SELECT sum(millis) / 1e3,
                               sum(events['UserTimeMicroseconds'] + events['SystemTimeMicroseconds']) / 1e6,
                               sum(rows), sumIf(rows, of_detail), countIf(is_statement), max(memory),
                               sum(events['WriteBufferFromFileDescriptorWriteBytes'])
                        FROM (
                            SELECT query_duration_ms AS millis, ProfileEvents AS events, read_rows AS rows, memory_usage AS memory, 1 AS is_statement,
                                   query_kind NOT IN ('Explain', 'Describe') AND arrayExists(t -> endsWith(t, '.events'), tables) AS of_detail
                            FROM system.query_log
                            WHERE type != 'QueryStart' AND NOT startsWith(query, 'SELECT toUnixTimestamp64Micro') AND NOT (query_kind = 'Insert' AND hasToken(query, 'numbers'))
                              AND toUnixTimestamp64Micro(query_start_time_microseconds) BETWEEN %1$s AND %2$s
                            UNION ALL
                            SELECT duration_ms, ProfileEvents, read_rows, peak_memory_usage, 0, 0 FROM system.part_log
                            WHERE event_type = 'MutatePart' AND toUnixTimestamp64Micro(event_time_microseconds) BETWEEN %1$s AND %2$s)""".formatted(since, until)).split("\t", -1))
                .mapToDouble(Double::parseDouble)
                .toArray();
        return new Cost(wall, sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6]);
    }

    /** The round with the median server time. */
    static Cost median(List<Cost> rounds) {
        return rounds.stream()
                .sorted(Comparator.comparing(Cost::server))
                .toList()
                .get(rounds.size() / 2);
    }

    @Override
    public String toString() {
        return String.format(
                Locale.ROOT,
                "wall %.2f s, server %.2f s, CPU %.2f s, %,.0f rows read, %.0f statements, peak %.0f MiB, %,.0f kB written",
                wall,
                server,
                cpu,
                rows,
                statements,
                peakBytes / (1 << 20),
                writtenBytes / 1000);
    }
}
