package dev.dayclose.recon.schema;

import dev.dayclose.core.catalog.Column;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.Token;
import dev.dayclose.core.sql.Tokens;
import java.util.Map;

/** Tells whether a feed's view is certain to filter out the detail rows that meet a condition. */
record UnreadRows(Statements server, Feed feed) {

    /** True only if the condition fixes a column to some values, and a part of the view's WHERE rejects each of them by that column alone. */
    boolean includeAll(Tokens condition) {
        return condition.conjuncts().stream().anyMatch(part -> {
            Tokens values = part.from(2).unwrapped();
            boolean listsValues = (part.at(1).is("=") || part.at(1).is("IN"))
                    && values.size() > 0
                    && values.list().stream().noneMatch(Token::isName);
            return listsValues
                    && feed.source()
                            .table()
                            .column(part.at(0).value())
                            .filter(column -> values.split().stream().allMatch(value -> isRejected(column, value)))
                            .isPresent();
        });
    }

    private boolean isRejected(Column column, Tokens value) {
        Map<String, String> fixed =
                Map.of(column.name(), "CAST(" + value.sql() + ", " + Sql.literal(column.type()) + ")");
        ViewStep first = feed.steps().get(0);
        // In the WHERE, an alias of that name would stand for something else.
        return ViewText.definitionsOf(Tokens.of(first.view().executed()), column.name())
                        .isEmpty()
                && first.query().filters().stream()
                        .filter(filter -> filter.list().stream()
                                .allMatch(token -> !token.isName()
                                        || token.value().equals(column.name())
                                        || token.text().matches("NOT|IN|LIKE|AND|OR")))
                        .anyMatch(filter -> server.one(
                                        Query.of("SELECT NOT ifNull(" + filter.substitute(fixed) + ", 0) AS rejected"))
                                .flag("rejected"));
    }
}
