package dev.dayclose.internal.delivery;

import dev.dayclose.core.commit.Attempt;
import dev.dayclose.core.commit.Incident;

/** Hears what happens to one batch. Each call returns only when that is on record. */
public interface Journal {
    /** Comes before the attempt is sent. */
    default void sending(Attempt attempt) {}

    /**
     * The attempt is stored, and was sent more than once.
     *
     *
     */
    default void sentAgain(Attempt attempt) {}

    /** The same, and one of its requests got no answer, so that one may still be on its way. */
    default void mayArriveAgain(Attempt attempt) {}

    void report(Incident.Kind kind, String token, String cause);

    /** For the dead letters of this batch, whose attempts are not its own. */
    default Journal incidentsOnly() {
        return (kind, token, cause) -> report(kind, token, cause);
    }
}
