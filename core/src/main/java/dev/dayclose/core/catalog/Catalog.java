package dev.dayclose.core.catalog;

import dev.dayclose.core.client.ConfigurationException;
import dev.dayclose.core.client.Row;
import dev.dayclose.core.client.Statements;
import dev.dayclose.core.sql.Query;
import dev.dayclose.core.sql.TableName;
import dev.dayclose.core.sql.Tokens;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tables and materialized views that one node shows to this user. Each is read once. */
public final class Catalog {
    private final Statements server;
    private final Map<TableName, Optional<Table>> tables = new HashMap<>();
    private final Map<TableName, List<TableName>> dependents = new HashMap<>();
    private final Map<TableName, View> views = new LinkedHashMap<>();

    private final Set<TableName> visible = new HashSet<>();
    private final Set<TableName> distributed = new HashSet<>();

    private final Set<TableName> refreshable = new HashSet<>();

    private Catalog(Statements server) {
        this.server = server;
    }

    public static Catalog read(Statements server) {
        Catalog catalog = new Catalog(server);
        // COLUMNS takes target_table only from servers that have it.
        List<Row> rows = server.query(Query.of("""
                SELECT database, name, uuid, engine, dependencies_database, dependencies_table,
                       COLUMNS('^(as_select|create_table_query|target_database|target_table)$')
                FROM system.tables
                WHERE (database, name) IN (
                    SELECT database, name FROM system.tables
                    WHERE engine IN ('MaterializedView', 'WindowView', 'LiveView', 'Distributed') OR notEmpty(dependencies_table)
                       OR startsWith(name, '.inner'))
                ORDER BY database, name"""));
        rows.forEach(row -> catalog.visible.add(row.table("name")));
        for (Row row : rows) {
            TableName name = row.table("name");
            List<String> databases = row.texts("dependencies_database");
            List<String> names = row.texts("dependencies_table");
            catalog.dependents.put(
                    name,
                    IntStream.range(0, names.size())
                            .mapToObj(i -> new TableName(databases.get(i), names.get(i)))
                            .sorted(Comparator.comparing(TableName::toString))
                            .toList());
            if (row.text("engine").equals("Distributed")) {
                catalog.distributed.add(name);
            }
            if (Tokens.of(row.text("create_table_query"))
                            .until("(", "AS", "ENGINE")
                            .find("REFRESH")
                    > 5) {
                catalog.refreshable.add(name);
            }
            if (row.text("engine").equals("MaterializedView")) {
                catalog.views.put(name, new View(name, catalog.target(name, row), row.text("as_select")));
            }
        }
        return catalog;
    }

    private @Nullable TableName target(TableName view, Row row) {
        if (row.has("target_table") && !row.text("target_table").isEmpty()) {
            return new TableName(row.text("target_database"), row.text("target_table"));
        }
        String uuid = row.text("uuid");
        TableName inner = view.sibling(uuid.matches("[0-]*") ? ".inner." + view.table() : ".inner_id." + uuid);
        if (row.text("create_table_query").isEmpty()) {
            return visible.contains(inner) ? inner : null;
        }
        return namedTarget(view, Tokens.of(row.text("create_table_query"))).orElse(inner);
    }

    /** The table after TO in a CREATE MATERIALIZED VIEW statement that the server has formatted. */
    public static Optional<TableName> namedTarget(TableName view, Tokens create) {
        Tokens head = create.until("ENGINE", "AS", "(");
        int to = head.find("TO");
        if (to < 0 || head.matches(to + 1, "INNER", "UUID")) {
            return Optional.empty();
        }
        return Optional.of(
                head.at(to + 2).is(".")
                        ? new TableName(head.at(to + 1).value(), head.at(to + 3).value())
                        : view.sibling(head.at(to + 1).value()));
    }

    /** Uses a definition that the user gave in place of the server's. */
    public void define(View view) {
        views.put(view.name(), view);
    }

    /** The views that an insert into this table fires. One that the user may not see has no target and no query. */
    public List<View> viewsOn(TableName source) {
        return dependents.getOrDefault(source, List.of()).stream()
                .filter(name -> !refreshable.contains(name))
                .map(name -> views.getOrDefault(name, new View(name, null, "")))
                .toList();
    }

    /** The view of this name, if the user sees it or a table that fires it. */
    public Optional<View> view(TableName name) {
        return allViews().filter(view -> view.name().equals(name)).findFirst();
    }

    private Stream<View> allViews() {
        return Stream.concat(
                        views.values().stream(),
                        dependents.keySet().stream().flatMap(source -> viewsOn(source).stream()))
                .distinct();
    }

    /** The materialized views, on any table, that may write anywhere for all that this user can tell. */
    public List<View> viewsWithHiddenTargets() {
        List<View> hidden = withHiddenTargets();
        if (hidden.isEmpty()) {
            return hidden;
        }
        // A view that is being created or dropped looks the same for a moment.
        List<View> stillHidden = read(server).withHiddenTargets();
        return hidden.stream().filter(stillHidden::contains).toList();
    }

    private List<View> withHiddenTargets() {
        return allViews()
                .filter(view -> view.target() == null)
                .filter(view -> views.containsKey(view.name()) || !visible.contains(view.name()))
                .sorted(Comparator.comparing(view -> view.name().toString()))
                .toList();
    }

    /**
     * The GRANT, without its TO clause, that shows a hidden view. Aiven's servers list a view but blank its definition
     * for a user who could not create it.
     */
    public String grantToSee(View view) {
        return (visible.contains(view.name()) ? "GRANT CREATE TABLE ON " : "GRANT SHOW TABLES ON ") + view.name();
    }

    /** Whether the server recomputes the view on a schedule, so that no insert fires it. */
    public boolean isRefreshable(View view) {
        return refreshable.contains(view.name());
    }

    public boolean isDistributed(TableName name) {
        return distributed.contains(name);
    }

    /** Every visible materialized view. */
    public List<View> views() {
        return List.copyOf(views.values());
    }

    /** The visible views that write to this table. */
    public List<View> viewsInto(TableName target) {
        return views.values().stream()
                .filter(view -> target.equals(view.target()))
                .toList();
    }

    /** The tables whose inserts fire this view. */
    public List<TableName> sourcesOf(View view) {
        return dependents.entrySet().stream()
                .filter(entry -> entry.getValue().contains(view.name()))
                .map(Map.Entry::getKey)
                .toList();
    }

    public Table require(TableName name) {
        return table(name)
                .orElseThrow(() -> new ConfigurationException("Table " + name + " does not exist, or this user may not"
                        + " see it. Correct the name, or run: GRANT SHOW ON " + name + " TO the user"));
    }

    /** The table that holds the rows: the named one, or the local table behind it if it is Distributed. */
    public Table requireLocal(TableName name) {
        return require(Distribution.localTable(require(name)));
    }

    public Optional<Table> table(TableName name) {
        return tables.computeIfAbsent(name, this::load);
    }

    private Optional<Table> load(TableName name) {
        List<Column> columns = server.query(Query.of("""
                        SELECT name, type, default_kind, default_expression FROM system.columns
                        WHERE database = {database:String} AND table = {table:String} ORDER BY position""").bind(name)).stream()
                .map(row -> new Column(
                        row.text("name"), row.text("type"), row.text("default_kind"), row.text("default_expression")))
                .toList();
        return server.query(Query.of("""
                        SELECT engine, engine_full, create_table_query, partition_key, sorting_key, primary_key, storage_policy
                        FROM system.tables WHERE database = {database:String} AND name = {table:String}""").bind(name)).stream()
                .findFirst()
                .map(row -> new Table(
                        name,
                        row.text("engine"),
                        row.text("engine_full"),
                        row.text("create_table_query"),
                        row.text("partition_key"),
                        row.text("sorting_key"),
                        row.text("primary_key"),
                        row.text("storage_policy"),
                        columns));
    }

    /** The table that stores the rows: for a Distributed table its local one, if its definition can be seen, and else the given one. */
    public TableName storedIn(TableName name) {
        return Optional.of(name)
                .filter(this::isDistributed)
                .flatMap(this::table)
                .filter(table -> table.engineClause().isPresent())
                .map(Distribution::localTable)
                .orElse(name);
    }
}
