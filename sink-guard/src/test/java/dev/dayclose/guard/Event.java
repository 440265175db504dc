package dev.dayclose.guard;

import java.io.Serializable;
import java.time.Instant;
import java.util.UUID;

/** A row of the reference workload, as a Flink POJO. */
public final class Event implements Serializable {
    private static final long serialVersionUID = 1;

    public String id;
    public long millis;

    public Event() {}

    Event(String id, long millis) {
        this.id = id;
        this.millis = millis;
    }

    static Event at(String instant) {
        return new Event(UUID.randomUUID().toString(), Instant.parse(instant).toEpochMilli());
    }
}
