package dev.dayclose.engine.port;

import dev.dayclose.core.sql.TableName;
import dev.dayclose.engine.parts.PartsSnapshot;
import dev.dayclose.engine.parts.Version;
import dev.dayclose.engine.reason.Reason;
import dev.dayclose.engine.segment.DetailDays;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;

/** Reads a detail table by day. */
public interface DetailReader {
    /**
     * The days that have rows. Where each day is one partition, the snapshot alone tells them; otherwise the given replica is asked.
     *
     * @param parts a recent snapshot of the whole detail table
     */
    NavigableSet<LocalDate> days(TableName table, String replica, PartsSnapshot parts);

    /** The last insert into each day after the given time, as far as the server shows it. */
    Map<LocalDate, Instant> writesSince(TableName table, Instant since);

    /** Present if the days have rows that may be copies of each other, although nothing says whether they count once. The answer is kept for as long as the version's parts are the same. */
    Optional<Reason> undeclaredCopies(DetailDays days, String replica, Version version);
}
