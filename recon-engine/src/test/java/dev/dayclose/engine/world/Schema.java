package dev.dayclose.engine.world;

import dev.dayclose.engine.port.Evidence;
import dev.dayclose.engine.segment.ReportInfo;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** The tables and the view of a {@link World}. A test can change the view and the TTL between runs. */
final class Schema {
    enum Partitions {
        DAILY(8),
        MONTHLY(6),
        /** The one partition that all days share, today included. */
        YEARLY(4),
        /** No partition key. */
        NONE(0);

        private final int digits;

        Partitions(int digits) {
            this.digits = digits;
        }

        String of(LocalDate day) {
            return this == NONE
                    ? "all"
                    : Integer.toString(day.getYear() * 10_000 + day.getMonthValue() * 100 + day.getDayOfMonth())
                            .substring(0, digits);
        }
    }

    enum DetailEngine {
        REPLACING(ReportInfo.NewVersions.KEEP_THEIR_KEY),
        REPLACING_WITH_DELETE_MARKS(ReportInfo.NewVersions.CAN_REMOVE),
        /** A plain MergeTree with a row id. */
        PLAIN(ReportInfo.NewVersions.IMPOSSIBLE);

        final ReportInfo.NewVersions newVersions;

        DetailEngine(ReportInfo.NewVersions newVersions) {
            this.newVersions = newVersions;
        }
    }

    final Partitions detailPartitions;
    final Partitions reportPartitions;
    DetailEngine detailEngine = DetailEngine.REPLACING;
    Columns columns = Columns.SUMS;
    int feeds = 1;

    /** The closed days that the report is laid out for, besides today. */
    List<LocalDate> days = World.CLOSED;

    boolean hourly;

    /** What the view multiplies each amount by. */
    int factor = 1;

    /** How long after a day's start the first detail table's TTL reaches it; null without a TTL. */
    Duration detailTtl;

    boolean ttlHasCondition;

    Evidence.ViewAge viewAge = new Evidence.ViewAge(Instant.EPOCH, false, false);

    Schema(Partitions detailPartitions, Partitions reportPartitions) {
        this.detailPartitions = detailPartitions;
        this.reportPartitions = reportPartitions;
    }

    /** What the view makes of these rows. */
    SortedMap<Key, ReportRow> view(List<DetailRow> rows) {
        SortedMap<Key, ReportRow> result = new TreeMap<>();
        for (DetailRow row : rows) {
            if (!row.deleted()) {
                result.merge(
                        row.key(),
                        new ReportRow(row.key(), 1, factor * row.amount(), List.of(row)).only(columns.stored()),
                        ReportRow::plus);
            }
        }
        return result;
    }

    String viewDigest() {
        return factor + " " + columns.stored().size();
    }

    @Override
    public String toString() {
        return feeds + " " + detailPartitions + " " + detailEngine + " detail, " + reportPartitions
                + (hourly ? " hourly" : "") + " report with " + columns;
    }
}
