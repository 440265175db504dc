package dev.dayclose.guard;

import java.io.Serializable;

/** Gives a record's event time: the time by which the detail table is partitioned. */
@FunctionalInterface
public interface EventTime<T> extends Serializable {
    long epochMillis(T record);
}
