package dev.dayclose.core.client;

import static java.util.stream.Collectors.joining;

import dev.dayclose.core.sql.Sql;
import java.util.Map;
import java.util.TreeMap;

/** Server settings inside a statement, where no proxy strips them and they beat the URL's. */
public final class SettingsClause {
    private SettingsClause() {}

    /** The names are Dayclose's own. */
    public static String of(Map<String, String> settings) {
        return new TreeMap<>(settings)
                .entrySet().stream()
                        .map(setting -> setting.getKey() + " = " + Sql.literal(setting.getValue()))
                        .collect(joining(", ", "SETTINGS ", ""));
    }
}
