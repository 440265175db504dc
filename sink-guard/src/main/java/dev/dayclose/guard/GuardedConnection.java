package dev.dayclose.guard;

import dev.dayclose.core.check.InsertConnection;
import dev.dayclose.core.check.InsertSetting;
import dev.dayclose.core.check.Subject;
import dev.dayclose.internal.sink.GuardedProvider;
import dev.dayclose.internal.sink.SinkConnection;
import java.io.Serializable;
import java.util.Map;
import org.apache.flink.connector.jdbc.datasource.connections.JdbcConnectionProvider;

/** How the wrapped sink is to connect: through {@link #jdbcProvider()}, or with the plain values. */
public final class GuardedConnection implements Serializable {
    private static final long serialVersionUID = 1;

    private final Subject subject;
    private final SinkConnection connection;

    GuardedConnection(Subject subject, SinkConnection connection) {
        this.subject = subject;
        this.connection = connection;
    }

    /** For JdbcSink. It sends the settings, and refuses a statement that would undo them. */
    public JdbcConnectionProvider jdbcProvider() {
        return GuardedProvider.of(connection);
    }

    /** The JDBC URL with {@link #serverSettings()} in it. */
    public String url() {
        return InsertConnection.with(subject.endpoint(), serverSettings()).jdbcUrl();
    }

    /** The HTTP interface without database or parameters, such as {@code http://host:8123}. */
    public String httpUrl() {
        return subject.endpoint().httpUrl();
    }

    public String username() {
        return subject.endpoint().user();
    }

    /** With a password file, this reads it, so call it only where the sink connects. */
    public String password() {
        return subject.endpoint().password();
    }

    /** The detail table's database, unquoted. */
    public String database() {
        return subject.table().database();
    }

    /** The detail table's name, unquoted and without its database. */
    public String table() {
        return subject.table().table();
    }

    /** What a sink that does not use {@link #jdbcProvider()} must send with every insert. */
    public Map<String, String> serverSettings() {
        return InsertSetting.portable(subject.waived());
    }

    @Override
    public String toString() {
        return subject.table() + " at " + subject.endpoint();
    }
}
