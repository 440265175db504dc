package dev.dayclose.core.check;

import dev.dayclose.core.client.Addresses;
import dev.dayclose.core.client.ClickHouse;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.client.Failures;
import dev.dayclose.core.client.OwnDriver;
import dev.dayclose.core.sql.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The connection that inserts: the user's URL and properties, with the guard's settings on top. */
public final class InsertConnection {
    private static final int READ_BACK_SECONDS = 30;

    private InsertConnection() {}

    /** The endpoint with these settings in its URL. The driver takes an empty value only as a property. */
    public static Endpoint with(Endpoint endpoint, Map<String, String> settings) {
        Map<String, String> parameters = new LinkedHashMap<>(endpoint.parameters());
        Map<String, String> properties = new HashMap<>(endpoint.properties());
        settings.forEach(
                (name, value) -> (value.isEmpty() ? properties : parameters).put("clickhouse_setting_" + name, value));
        return endpoint.withProperties(properties).withParameters(parameters);
    }

    /** Sends no statement. */
    public static Connection open(java.sql.Driver driver, Endpoint endpoint, Map<String, String> settings) {
        return OwnDriver.connect(driver, with(Addresses.firstThatAccepts(endpoint), settings));
    }

    /** Asks the server which values arrive over this connection. */
    public static List<Finding> readBack(Endpoint endpoint, Connection connection) {
        List<Finding> findings = new ArrayList<>();
        try (Statement statement = connection.createStatement()) {
            statement.setQueryTimeout(READ_BACK_SECONDS);
            try (ResultSet rows = statement.executeQuery("SELECT name, value FROM system.settings WHERE name IN "
                    + InsertSetting.keys() + " ORDER BY name SETTINGS use_query_cache = 0")) {
                while (rows.next()) {
                    InsertSetting setting =
                            InsertSetting.named(rows.getString(1)).orElseThrow();
                    String value = rows.getString(2);
                    if (!setting.accepts(value)) {
                        findings.add(setting.violation(
                                "Read back from the server, the sink's connection",
                                value,
                                "Make sure that no proxy or profile in the URL changes it, or run: ALTER USER "
                                        + Sql.display(endpoint.user()) + " MODIFY SETTING " + setting.assignment()));
                    }
                }
            }
        } catch (SQLException e) {
            throw Failures.explain(endpoint, e);
        }
        return findings;
    }

    /** The same on a new connection of Dayclose's own driver, with these settings. */
    public static List<Finding> readBack(Endpoint endpoint, Map<String, String> settings) {
        try (Connection connection =
                open(OwnDriver.get(), ClickHouse.locate(endpoint, Duration.ofSeconds(READ_BACK_SECONDS)), settings)) {
            return readBack(endpoint, connection);
        } catch (SQLException e) {
            throw Failures.explain(endpoint, e);
        }
    }
}
