package dev.dayclose.recon.update;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.catalog.Table;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Tokens;
import dev.dayclose.engine.reason.BlockedException;
import dev.dayclose.engine.reason.ServerState;
import dev.dayclose.recon.schema.ServerVersion;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The projections, skip indexes and TTLs that a mutation must compute again. Where there is one, ClickHouse 25.8 takes every subquery in
 * the mutation's new values to be empty, so an update would set nothing and then empty the old states. 26.3 does not.
 */
public final class DerivedData {
    private DerivedData() {}

    /** Throws {@link BlockedException} if this server cannot set these columns. */
    public static void requireSettable(Statements server, Table report, List<Column> columns) {
        Optional<Tokens> reader =
                firstThatReads(report, columns.stream().map(Column::name).toList());
        if (reader.isPresent() && ServerVersion.isBefore(server, 26, 3)) {
            throw new BlockedException(
                    ServerState.DERIVED_DATA_ON_OLD_SERVER,
                    report.name(),
                    reader.get().sql());
        }
    }

    private static Optional<Tokens> firstThatReads(Table report, List<String> columns) {
        Stream<Tokens> declared = report.declarations().stream()
                .filter(element ->
                        element.at(0).is("PROJECTION") || element.at(0).is("INDEX"));
        Stream<Tokens> ttls = report.ttlRules().stream()
                .map(rule -> Tokens.of("TTL " + rule.until("WHERE", "GROUP").sql()));
        return Stream.concat(declared, ttls)
                .filter(element -> !element.reads(columns).isEmpty() || element.matches(2, "(", "SELECT", "*"))
                .findFirst();
    }
}
