package dev.dayclose.recon.compare;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.sql.Query;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.SchemaLimit;
import dev.dayclose.engine.result.AttemptAbortedException;
import dev.dayclose.engine.segment.Segment;
import dev.dayclose.recon.schema.Measure;
import dev.dayclose.recon.server.JobClient;
import dev.dayclose.recon.server.Node;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Cuts work on a report into ranges of its key until each fits in memory: by time as far as the key allows, which the
 * primary index can follow, then by hash. Together the slices hold every key once.
 */
public final class Slices {
    private static final Logger LOG = LoggerFactory.getLogger(Slices.class);

    /** What one row can cost in an exact set: a 16-byte hash in a table that is half empty, and copies while it grows. */
    private static final long BYTES_PER_ROW = 160;

    private final JobClient session;
    private final ReportSql sql;
    private final List<Segment> segments;
    private final Instant start;
    private final Instant end;
    private final List<Slice> slices = new ArrayList<>();

    private record Slice(Instant from, Instant to, long modulus, long remainder) {}

    /** Starts with as many slices as the detail's rows suggest, where each then reads only its own share. */
    public Slices(JobClient session, ReportSql sql, List<Segment> segments, long detailRows) {
        this.session = session;
        this.sql = sql;
        this.segments = segments;
        this.start = Segment.start(segments);
        this.end = Segment.end(segments);
        boolean free = sql.report().sources().stream()
                .allMatch(detail -> detail.isSortedByTime()
                        && detail.daysAreIndependent()
                        && detail.folding().rowId().isEmpty());
        // Beyond a quarter of the limit the server writes its groups to disk, which costs several times the scan for
        // states.
        boolean states = sql.report().measures().stream()
                .anyMatch(measure -> measure.isState() && measure.merging() != Measure.Merging.ADDED);
        long fitting = Math.max(1, session.access().limits().maxMemory() / (states ? 4 : 1) / BYTES_PER_ROW);
        slices.addAll(byTime(new Slice(start, end, 1, 0), free ? 1 + detailRows / fitting : 1));
    }

    public int size() {
        return slices.size();
    }

    /**
     * Hands each slice's condition to the work, and cuts any slice again on which it runs out of memory.
     *
     * @throws BlockedException if one key alone is too large
     */
    public void forEach(Node node, Consumer<String> work) {
        int next = 0;
        while (next < slices.size()) {
            Slice slice = slices.get(next);
            try {
                work.accept(condition(slice));
                next++;
            } catch (ClickHouseException e) {
                if (e.code() != ClickHouseException.MEMORY_LIMIT) {
                    throw e;
                }
                if (e.getMessage().contains("(total)")) {
                    throw new AttemptAbortedException("the server as a whole ran out of memory");
                }
                slices.addAll(next + 1, cut(node, slice));
                slices.remove(next);
                LOG.info(
                        "{} needs more than --max-memory at once; going on in {} slices",
                        sql.report().name(),
                        slices.size());
            }
        }
    }

    private List<Slice> cut(Node node, Slice slice) {
        List<Slice> shorter = byTime(slice, 4);
        if (shorter.size() > 1) {
            return shorter;
        }
        if (slice.modulus >= 1L << 40 || !hasSeveralKeys(node, slice)) {
            throw new BlockedException(
                    SchemaLimit.KEY_TOO_LARGE,
                    sql.report().name(),
                    session.access().limits().maxMemory() >> 20);
        }
        return LongStream.range(0, 4)
                .mapToObj(i -> new Slice(slice.from, slice.to, slice.modulus * 4, slice.remainder + i * slice.modulus))
                .toList();
    }

    private List<Slice> byTime(Slice slice, long wanted) {
        long grain = sql.axis().grain().toSeconds();
        long grains =
                Math.max(1, Math.round(Duration.between(slice.from, slice.to).toSeconds() / (double) grain));
        long count = Math.min(wanted, grains);
        return LongStream.range(0, count)
                .mapToObj(i -> new Slice(
                        slice.from.plusSeconds(grains * i / count * grain),
                        i == count - 1 ? slice.to : slice.from.plusSeconds(grains * (i + 1) / count * grain),
                        slice.modulus,
                        slice.remainder))
                .toList();
    }

    private boolean hasSeveralKeys(Node node, Slice slice) {
        String hashes = Stream.of(
                        sql.truth(segments, ReportSql.Reading.DAYS),
                        sql.rowsIn(sql.report().name(), segments))
                .map(rows -> "SELECT " + sql.report().keyHash() + " AS dayclose_hash FROM " + rows + " AND "
                        + condition(slice))
                .collect(joining(" UNION ALL "));
        Query several = Query.of("SELECT min(dayclose_hash) != max(dayclose_hash) AS several FROM (" + hashes
                + ") WHERE " + node.guard());
        return ClickHouseException.unlessRefused(
                        ClickHouseException.MEMORY_LIMIT,
                        () -> session.scan(node, several, "counting keys")
                                .get(0)
                                .flag("several"))
                .orElseThrow(() -> new BlockedException(
                        SchemaLimit.KEYS_TOO_LARGE, sql.report().name()));
    }

    private String condition(Slice slice) {
        String time = sql.axis()
                .between(slice.from.equals(start) ? null : slice.from, slice.to.equals(end) ? null : slice.to);
        return slice.modulus == 1
                ? time
                : time + " AND " + sql.report().keyHash() + " % " + slice.modulus + " = " + slice.remainder;
    }
}
