package dev.dayclose.core.sql;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** A constant that is printed and stored under its name in lower case, with hyphens. Such a label never changes. */
public interface Labelled {
    String name();

    default String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    static <E extends Enum<E> & Labelled> Optional<E> find(Class<E> type, String label) {
        return Arrays.stream(type.getEnumConstants())
                .filter(each -> each.label().equals(label))
                .findFirst();
    }

    /** Throws {@link IllegalArgumentException} for an unknown label. */
    static <E extends Enum<E> & Labelled> E of(Class<E> type, String label) {
        return find(type, label).orElseThrow(() -> new IllegalArgumentException("'" + label + "' is unknown"));
    }
}
