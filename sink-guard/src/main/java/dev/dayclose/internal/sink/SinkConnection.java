package dev.dayclose.internal.sink;

import dev.dayclose.core.check.Code;
import dev.dayclose.core.check.Finding;
import dev.dayclose.core.check.InsertCheck;
import dev.dayclose.core.check.InsertConnection;
import dev.dayclose.core.check.InsertSetting;
import dev.dayclose.core.check.Profile;
import dev.dayclose.core.check.Subject;
import dev.dayclose.core.client.Endpoint;
import dev.dayclose.core.client.Failures;
import java.io.Serializable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The JDBC connection of one subtask's sink. The guard and the sink's provider are serialized together, so in each
 * subtask they share one instance. Connecting sends nothing, which lets the sink's own retries ride out an outage.
 */
public final class SinkConnection implements Serializable {
    private static final long serialVersionUID = 1;

    private final Subject subject;
    private transient @Nullable Profile profile;
    private transient @Nullable Endpoint located;
    private transient @Nullable Connection connection;

    public SinkConnection(Subject subject) {
        this.subject = subject;
    }

    Subject subject() {
        return subject;
    }

    /** Takes up the profile's settings, and the form of the URL that the server answers, for every later connection. */
    synchronized void adopt(Profile adopted, Endpoint endpoint) {
        located = endpoint;
        close();
        profile = adopted;
    }

    /** Reads the settings back over the connection that the sink will be given. */
    synchronized List<Finding> readBack() {
        return JobDriver.check(() -> InsertConnection.readBack(subject.endpoint(), open()));
    }

    public synchronized Map<String, String> settings() {
        return profile == null ? InsertSetting.portable(subject.waived()) : profile.settings();
    }

    synchronized @Nullable Connection current() {
        return connection;
    }

    synchronized Connection open() {
        if (connection == null) {
            String database = profile == null ? subject.table().database() : profile.database();
            InsertCheck check = new InsertCheck(subject.table(), database);
            connection = checked(
                    Connection.class,
                    InsertConnection.open(
                            JobDriver.load(), Objects.requireNonNullElse(located, subject.endpoint()), settings()),
                    check);
        }
        return connection;
    }

    /** Prepared statements are handed out as they are, so rows pass through no proxy. */
    private <T> T checked(Class<T> type, T target, InsertCheck check) {
        return type.cast(Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    if (arguments != null
                            && arguments[0] instanceof String sql
                            && method.getName().matches("prepare.*|execute.*|addBatch")) {
                        refuse(check.statement(sql));
                    }
                    try {
                        Object result = method.invoke(target, arguments);
                        return method.getName().equals("createStatement")
                                ? checked(Statement.class, (Statement) result, check)
                                : result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }

    private void refuse(List<Finding> findings) throws SQLException {
        List<Finding> failing = findings.stream()
                .map(found -> found.unless(subject.waived()))
                .filter(Finding::fails)
                .filter(found -> found.check() != Code.FOREGROUND_INSERT
                        || settings().containsKey(InsertSetting.FOREGROUND.key()))
                .toList();
        if (!failing.isEmpty()) {
            throw new SQLException(Refusals.describe(subject, failing));
        }
    }

    synchronized void close() {
        Connection open = connection;
        connection = null;
        if (open != null) {
            try {
                open.close();
            } catch (SQLException e) {
                throw Failures.explain(subject.endpoint(), e);
            }
        }
    }
}
