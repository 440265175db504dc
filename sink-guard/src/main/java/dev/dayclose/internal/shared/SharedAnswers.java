package dev.dayclose.internal.shared;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.ServerClock;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;

/** Has one subtask ask each query for all, while they check the same things. After {@link #end} each asks for itself. */
public final class SharedAnswers implements Statements {
    private final Statements server;
    private final SharedValues shared;
    private final String occasion;
    private final Duration maxAge;
    private volatile boolean ended;

    /** Answers are shared only within one occasion. */
    public SharedAnswers(Statements server, SharedValues shared, String occasion, Duration maxAge) {
        this.server = server;
        this.shared = shared;
        this.occasion = occasion;
        this.maxAge = maxAge;
    }

    /** Shares something else that takes queries to find out. */
    public <V> V share(Object question, Supplier<V> ask) {
        return ended ? ask.get() : shared.recent(List.of(occasion, question), maxAge, ask);
    }

    public void end() {
        ended = true;
    }

    @Override
    public List<Row> query(Query query) {
        return share(query, () -> server.query(query));
    }

    @Override
    public Instant now() {
        ServerClock clock = share("clock", () -> {
            ServerClock read = new ServerClock();
            read.set(server.now());
            return read;
        });
        return Instant.ofEpochMilli(clock.millis());
    }

    @Override
    public void execute(Query statement) {
        server.execute(statement);
    }

    @Override
    public void preferAnotherNode() {
        server.preferAnotherNode();
    }
}
