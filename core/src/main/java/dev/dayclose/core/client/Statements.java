package dev.dayclose.core.client;

import dev.dayclose.core.sql.Query;
import java.time.Instant;
import java.util.List;

/** Runs statements on ClickHouse. Any two of them may reach different nodes. */
public interface Statements {

    /** Runs a statement that changes nothing, so it may be repeated. */
    List<Row> query(Query query);

    /** Runs a statement at most once. After {@link ClickHouseException#NO_ANSWER}, it may or may not have run. */
    void execute(Query statement);

    /** Asks that later statements go to another node, if there is a choice. Statements that are running go on. */
    default void preferAnotherNode() {}

    /** For queries whose answers stay the same while a command runs, so that an earlier answer may be given again. */
    default Statements remembering() {
        return this;
    }

    default Row one(Query query) {
        return query(query).get(0);
    }

    /** Takes privileges as a GRANT statement names them. */
    default boolean isGranted(String privileges) {
        return query(Query.of("CHECK GRANT " + privileges)).stream()
                .anyMatch(row -> row.cells().containsValue("1"));
    }

    /** The server's clock. */
    default Instant now() {
        return one(Query.of("SELECT toUnixTimestamp64Milli(now64(3)) AS now")).instant("now");
    }
}
