package dev.dayclose.sql;

import static org.apache.flink.configuration.ConfigOptions.key;

import java.time.ZoneId;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.table.api.ValidationException;

/** Flink's own settings for a query. Their classes are not in the library that connectors build on. */
record PlannerSettings(ReadableConfig settings) {
    private static final String MATERIALIZE = "table.exec.sink.upsert-materialize";

    private enum Materialize {
        NONE,
        AUTO,
        FORCE
    }

    /** The zone in which the query casts between local times and instants. */
    ZoneId zone() {
        return settings.getOptional(key("table.local-time-zone").stringType().noDefaultValue())
                .filter(zone -> !zone.equals("default"))
                .map(ZoneId::of)
                .orElseGet(ZoneId::systemDefault);
    }

    /** Older planners put an operator in front of the sink that drops a delete unless it equals a row in every column. */
    void requireEveryChangeToArrive() {
        String version = EnvironmentInformation.getVersion();
        if (version.matches("(1|2\\.[01])\\..*")
                && settings.get(key(MATERIALIZE).enumType(Materialize.class).defaultValue(Materialize.AUTO))
                        != Materialize.NONE) {
            throw new ValidationException("Flink " + version + " can drop deletes and the old rows of updates before"
                    + " they reach the sink. Run: SET '" + MATERIALIZE + "' = 'NONE'");
        }
    }
}
