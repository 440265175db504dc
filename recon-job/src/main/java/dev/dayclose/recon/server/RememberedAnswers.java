package dev.dayclose.recon.server;

import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Asks each query once. */
final class RememberedAnswers implements Statements {
    private final Statements server;
    private final Map<Query, List<Row>> answers = new HashMap<>();

    RememberedAnswers(Statements server) {
        this.server = server;
    }

    @Override
    public List<Row> query(Query query) {
        return answers.computeIfAbsent(query, server::query);
    }

    @Override
    public void execute(Query statement) {
        server.execute(statement);
    }
}
