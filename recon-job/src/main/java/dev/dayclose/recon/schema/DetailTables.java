package dev.dayclose.recon.schema;

import static java.util.stream.Collectors.toSet;

import dev.dayclose.core.catalog.Catalog;
import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.Sql;
import dev.dayclose.core.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the detail tables of a database: those that feed a view and are no report. */
public final class DetailTables {
    private static final Logger LOG = LoggerFactory.getLogger(DetailTables.class);

    private DetailTables() {}

    /**
     * In order of name. A table that only passes rows on to a detail table, as a Kafka or Null table does, is left out.
     * Fails if there is none.
     */
    public static List<TableName> in(Statements server, Catalog catalog, String database) {
        List<TableName> sources = server.query(Query.of("""
                        SELECT database, name FROM system.tables
                        WHERE notEmpty(dependencies_table) AND NOT startsWith(name, 'dayclose_') ORDER BY database, name""")).stream()
                .map(row -> row.table("name"))
                .toList();
        ViewGraph graph = new ViewGraph(catalog);
        Set<TableName> storing = sources.stream().filter(graph::keepsRows).collect(toSet());
        Set<TableName> reports =
                storing.stream().flatMap(name -> graph.below(name).stream()).collect(toSet());
        List<TableName> details = new ArrayList<>();
        for (TableName name : sources) {
            if (!name.database().equals(database) || reports.contains(name)) {
                continue;
            }
            if (storing.contains(name)) {
                details.add(name);
            } else if (graph.below(name).stream().anyMatch(storing::contains)
                    && graph.withoutDetail(name).isEmpty()) {
                LOG.info("{} is left out, because it passes its rows on to a detail table.", name);
            } else if (catalog.viewsInto(name).isEmpty()) {
                details.add(name);
            }
        }
        if (details.isEmpty()) {
            throw new ConfigurationException("Database " + Sql.display(database)
                    + " has no table that feeds a materialized view, as far as this user"
                    + " can see. Correct the name, or run: GRANT SHOW ON " + Sql.display(database) + ".* TO the user");
        }
        return details;
    }
}
