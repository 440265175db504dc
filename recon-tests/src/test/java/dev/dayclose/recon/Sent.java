package dev.dayclose.recon;

import dev.dayclose.testkit.FaultProxy.Statement;

/** The kinds of statements at which tests plant faults. The report is {@code rpt}, and the detail table {@code events}. */
final class Sent {
    private Sent() {}

    /** Computes the truth of some days, and compares it with the report. */
    static boolean isScan(Statement statement) {
        return statement
                        .sql()
                        .matches(
                                "(?s)(?!EXPLAIN|DESCRIBE).*`events` FINAL.*`rpt`.*|(?!EXPLAIN|DESCRIBE).*`rpt`.*`events` FINAL.*")
                && isOnItsNode(statement);
    }

    static boolean createsBackup(Statement statement) {
        return statement.sql().matches("(?s)CREATE TABLE IF NOT EXISTS \\S+dayclose_backup.*");
    }

    /** The first is a repair's intent. On shards, state is written through a table function. */
    static boolean recordsRepair(Statement statement) {
        return statement.sql().matches("(?s)INSERT INTO [^\\n]*dayclose_swaps.*");
    }

    static boolean isMutation(Statement statement) {
        return statement.sql().matches("(?s)ALTER TABLE \\S+`rpt` (UPDATE|DELETE) .*");
    }

    /** Adds missing keys. */
    static boolean isAttach(Statement statement) {
        return statement.sql().matches("(?s)ALTER TABLE \\S+(`rpt` ATTACH|staging\\S+ MOVE) .*");
    }

    static boolean isReplacement(Statement statement) {
        return statement.sql().matches("(?s)ALTER TABLE \\S+`rpt` (REPLACE|DROP) PARTITION.*")
                && isOnItsNode(statement);
    }

    static boolean changesReport(Statement statement) {
        return isMutation(statement) || isAttach(statement) || isReplacement(statement);
    }

    /** A guarded statement that reaches another node is refused there. Node N is replica rN; a single server needs no guard. */
    static boolean isOnItsNode(Statement statement) {
        return !statement.sql().contains("system.replicas")
                || statement.sql().contains("= 'r" + statement.node() + "'");
    }
}
