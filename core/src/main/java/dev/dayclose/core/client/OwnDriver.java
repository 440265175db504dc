package dev.dayclose.core.client;

import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.data_formats.ClickHouseBinaryFormatReader;
import com.clickhouse.client.api.query.QueryResponse;
import com.clickhouse.client.api.query.QuerySettings;
import com.clickhouse.data.ClickHouseColumn;
import com.clickhouse.data.ClickHouseFormat;
import com.clickhouse.jdbc.Driver;
import com.clickhouse.jdbc.internal.JdbcConfiguration;
import java.io.EOFException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The copy of ClickHouse's driver that Dayclose itself uses. The build moves it into a package of Dayclose's own, so
 * that it does not depend on whichever client a job has. For the same reason, no other module may name its classes.
 */
public final class OwnDriver {
    static {
        // The driver registers itself, and DriverManager would then hand this copy to the job's own code.
        if (Driver.class.getName().startsWith("dev.dayclose.")) {
            Driver.unload();
        }
    }

    private OwnDriver() {}

    public static java.sql.Driver get() {
        return new Driver();
    }

    /** Connects with any driver, and sends nothing. It bypasses DriverManager, which another URL can switch to an old driver. */
    public static Connection connect(java.sql.Driver driver, Endpoint endpoint) {
        try {
            return driver.connect(endpoint.jdbcUrl(), properties(endpoint));
        } catch (SQLException e) {
            throw rejected(endpoint, e);
        }
    }

    /** The driver's client alone, set up from the URL and the properties as a JDBC connection would be. It sends nothing. */
    static Client client(Endpoint endpoint) {
        Properties properties = properties(endpoint);
        try {
            return new JdbcConfiguration(endpoint.jdbcUrl(), properties)
                    .applyClientProperties(new Client.Builder())
                    .build();
        } catch (SQLException | RuntimeException e) {
            throw rejected(endpoint, e);
        }
    }

    /** Sends a statement, and hands over each row of its result as it arrives. */
    static void query(Client client, String sql, QuerySettings settings, Consumer<Row> each) throws Exception {
        try (QueryResponse response = client.query(sql, settings.setFormat(ClickHouseFormat.RowBinaryWithNamesAndTypes))
                .join()) {
            ClickHouseBinaryFormatReader reader = client.newBinaryFormatReader(response);
            long rows = 0;
            for (; reader.next() != null; rows++) {
                Map<String, @Nullable Object> cells = new HashMap<>();
                for (ClickHouseColumn column : reader.getSchema().getColumns()) {
                    String name = column.getColumnName();
                    cells.put(name, column.isArray() ? reader.getList(name) : reader.getString(name));
                }
                each.accept(new Row(cells));
            }
            // A proxy can end a reply in good order after the server has broken it off. For statements such as INSERT
            // and KILL, the server counts other rows than those that it sends.
            if (rows < response.getResultRows() && sql.matches("(?s)[\\s(]*(SELECT|WITH)\\b.*")) {
                throw new EOFException("the reply was cut short");
            }
        }
    }

    private static Properties properties(Endpoint endpoint) {
        Properties properties = new Properties();
        properties.putAll(endpoint.properties());
        properties.setProperty("user", endpoint.user());
        properties.setProperty("password", endpoint.password());
        return properties;
    }

    private static ConfigurationException rejected(Endpoint endpoint, Exception failure) {
        Throwable cause =
                failure instanceof SQLException ? Objects.requireNonNullElse(failure.getCause(), failure) : failure;
        return new ConfigurationException(
                "The driver rejects the URL or its properties: " + endpoint.redact(String.valueOf(cause.getMessage())));
    }
}
