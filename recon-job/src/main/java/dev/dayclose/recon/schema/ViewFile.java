package dev.dayclose.recon.schema;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.catalog.View;
import dev.dayclose.core.client.ClickHouseException;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;

/** A view's definition as the user gave it, for servers that hide it. */
public final class ViewFile {
    private ViewFile() {}

    /** Puts the text, a SELECT or a whole CREATE MATERIALIZED VIEW, in place of what the server shows. */
    public static void define(Statements server, Catalog catalog, View shown, String text) {
        Tokens statement;
        try {
            // Sent as a literal because a long definition would not fit in a URL.
            statement = Tokens.of(server.one(Query.of("SELECT formatQuerySingleLine(" + Sql.literal(text) + ") AS sql"))
                    .text("sql"));
        } catch (ClickHouseException e) {
            e.throwIfTransient();
            throw unusable(shown, e.getMessage());
        }
        boolean create = statement.at(0).is("CREATE") || statement.at(0).is("ATTACH");
        Tokens select = (create ? statement.from(statement.find("AS") + 1) : statement).unwrapped();
        if (!select.at(0).is("SELECT") && !select.at(0).is("WITH")) {
            throw unusable(shown, "it holds no SELECT.");
        }
        TableName target = shown.target();
        if (target == null && create) {
            target = Catalog.namedTarget(shown.name(), statement).orElse(null);
        }
        if (target == null) {
            throw unusable(shown, "the server hides the view's table too, and the file has no TO clause.");
        }
        catalog.define(new View(shown.name(), target, select.sql()));
    }

    private static ConfigurationException unusable(View view, String why) {
        return new ConfigurationException("The --view-sql file for " + view.name() + " cannot be used: " + why
                + " Give one statement: the view's SELECT or its whole CREATE MATERIALIZED VIEW.");
    }
}
