package dev.dayclose.engine.world;

import java.time.LocalDate;

/** A key of the report. In an hourly report, its number is the hour. */
record Key(LocalDate day, int number) implements Comparable<Key> {
    @Override
    public int compareTo(Key other) {
        return day.equals(other.day) ? Integer.compare(number, other.number) : day.compareTo(other.day);
    }
}
