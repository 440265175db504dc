package dev.dayclose.recon.schema;

import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;

/** Asks for ClickHouse's version, where a behaviour cannot be found out without writing. */
public final class ServerVersion {
    private ServerVersion() {}

    public static boolean isBefore(Statements server, int year, int month) {
        return server.one(Query.of(
                        "SELECT arrayMap(x -> toUInt32OrZero(x), splitByChar('.', version())) < [%s, %s] AS old"
                                .formatted(year, month)))
                .flag("old");
    }
}
