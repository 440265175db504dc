package dev.dayclose.engine.world;

import java.util.Set;
import java.util.TreeSet;

/** The columns that a report has besides its key, and those of them that a comparison can see. */
record Columns(Set<String> stored, Set<String> compared) {
    static final String COUNT = "rows";
    static final String AMOUNT = "amount";
    static final String STATE = "state";

    static final Columns ONLY_COUNT = new Columns(Set.of(COUNT), Set.of(COUNT));
    static final Columns SUMS = new Columns(Set.of(COUNT, AMOUNT), Set.of(COUNT, AMOUNT));
    static final Columns COMPARED_STATE = new Columns(Set.of(COUNT, AMOUNT, STATE), Set.of(COUNT, AMOUNT, STATE));
    static final Columns UNCOMPARED_STATE = new Columns(Set.of(COUNT, AMOUNT, STATE), Set.of(COUNT, AMOUNT));

    /** A comparison sees only which keys there are, so it cannot show a replay. */
    static final Columns NOTHING_COMPARED = new Columns(Set.of(STATE), Set.of());

    boolean hasUncompared() {
        return stored.size() > compared.size();
    }

    @Override
    public String toString() {
        return new TreeSet<>(stored) + " of which " + new TreeSet<>(compared) + " are compared";
    }
}
