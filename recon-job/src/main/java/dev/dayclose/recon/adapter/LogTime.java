package dev.dayclose.recon.adapter;

import java.time.Instant;

/** Conditions on the time of an entry in one of the server's logs. */
final class LogTime {
    private LogTime() {}

    /** The date lets the server skip the log's older partitions. */
    static String since(Instant time) {
        return "event_date >= toDate(toDateTime(%1$s)) AND event_time >= %1$s"
                .formatted(Math.max(0, time.getEpochSecond()));
    }
}
